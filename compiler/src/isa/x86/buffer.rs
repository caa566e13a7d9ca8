//! Machine code whose jumps and padding get their sizes only at the end. Jumps start short and grow until all fit.

use crate::code::{Site, SiteKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

impl Label {
    /// Stands in a site for the label's offset, until that is known.
    pub fn as_offset(self) -> u32 {
        self.0
    }
}

/// The fixed bytes and the relaxable parts before it.
#[derive(Clone, Copy)]
struct Position {
    bytes: u32,
    relaxables: u32,
}

#[derive(Clone, Copy)]
enum Relaxable {
    /// With the condition's encoding, if it has one.
    Jump {
        condition: Option<u8>,
        target: Label,
        is_long: bool,
    },
    Padding {
        modulus: u32,
        remainder: u32,
    },
}

#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    relaxables: Vec<(u32, Relaxable)>,
    labels: Vec<Option<Position>>,
    /// Four bytes that hold the distance to a label, from another or else from their own end.
    distances: Vec<(Position, Label, Option<Label>)>,
    sites: Vec<(Position, SiteKind)>,
}

/// No eight-byte one, which the VM would take for the nop after a call.
const NOPS: [&[u8]; 7] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
];

impl Buffer {
    fn position(&self) -> Position {
        Position { bytes: self.bytes.len() as u32, relaxables: self.relaxables.len() as u32 }
    }

    /// If this has not changed between two places, they may be one.
    pub fn fixed_length(&self) -> usize {
        self.bytes.len()
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.position());
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn site(&mut self, kind: SiteKind) {
        self.sites.push((self.position(), kind));
    }

    pub fn put_jump(&mut self, condition: Option<u8>, target: Label) {
        self.relaxables.push((self.bytes.len() as u32, Relaxable::Jump { condition, target, is_long: false }));
    }

    /// Pads until the offset is `remainder` modulo `modulus`.
    pub fn align(&mut self, modulus: u32, remainder: u32) {
        self.relaxables.push((self.bytes.len() as u32, Relaxable::Padding { modulus, remainder }));
    }

    pub fn put_distance(&mut self, to: Label, from: Option<Label>) {
        self.distances.push((self.position(), to, from));
        self.put(&[0; 4]);
    }

    fn offset(&self, label: Label, growth: &[u32]) -> u32 {
        self.labels[label.0 as usize].expect("every label that is used is bound").offset(growth)
    }

    /// For each count of relaxable parts, their total size.
    fn settle(&mut self) -> Vec<u32> {
        loop {
            let mut growth = vec![0];
            for &(at, relaxable) in &self.relaxables {
                let before = growth[growth.len() - 1];
                growth.push(
                    before
                        + match relaxable {
                            Relaxable::Jump { is_long: false, .. } => 2,
                            Relaxable::Jump { condition, .. } => 5 + u32::from(condition.is_some()),
                            Relaxable::Padding { modulus, remainder } => remainder.wrapping_sub(at + before) % modulus,
                        },
                );
            }
            let mut grew = false;
            for index in 0..self.relaxables.len() {
                if let (at, Relaxable::Jump { condition, target, is_long: false }) = self.relaxables[index]
                    && i8::try_from(i64::from(self.offset(target, &growth)) - i64::from(at + growth[index + 1]))
                        .is_err()
                {
                    self.relaxables[index].1 = Relaxable::Jump { condition, target, is_long: true };
                    grew = true;
                }
            }
            if !grew {
                return growth;
            }
        }
    }

    pub fn finish(mut self) -> (Vec<u8>, Vec<Site>) {
        let growth = self.settle();
        let (mut code, mut copied) = (Vec::with_capacity(self.bytes.len() + growth[growth.len() - 1] as usize), 0);
        for (index, &(at, relaxable)) in self.relaxables.iter().enumerate() {
            code.extend_from_slice(&self.bytes[copied..at as usize]);
            copied = at as usize;
            let end = at + growth[index + 1];
            let Relaxable::Jump { condition, target, is_long } = relaxable else {
                while code.len() < end as usize {
                    code.extend_from_slice(NOPS[(end as usize - code.len()).min(NOPS.len()) - 1]);
                }
                continue;
            };
            match (condition, is_long) {
                (None, false) => code.push(0xeb),
                (None, true) => code.push(0xe9),
                (Some(condition), false) => code.push(0x70 | condition),
                (Some(condition), true) => code.extend([0x0f, 0x80 | condition]),
            }
            code.extend_from_slice(
                &self.offset(target, &growth).wrapping_sub(end).to_le_bytes()[..if is_long { 4 } else { 1 }],
            );
        }
        code.extend_from_slice(&self.bytes[copied..]);
        for &(position, to, from) in &self.distances {
            let at = position.offset(&growth);
            let distance =
                self.offset(to, &growth).wrapping_sub(from.map_or(at + 4, |from| self.offset(from, &growth)));
            code[at as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        let sites = std::mem::take(&mut self.sites).into_iter().map(|(position, mut kind)| {
            if let SiteKind::ExceptionHandler { pad: label }
            | SiteKind::ImplicitException { dispatch: Some(label), .. } = &mut kind
            {
                *label = self.offset(Label(*label), &growth);
            }
            Site { pc: position.offset(&growth), kind }
        });
        (code, sites.collect())
    }
}

impl Position {
    fn offset(self, growth: &[u32]) -> u32 {
        self.bytes + growth[self.relaxables as usize]
    }
}
