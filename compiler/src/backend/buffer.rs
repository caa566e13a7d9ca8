//! Machine code whose branches and padding get their sizes only at the end. Branches start short, and those that do not
//! reach their targets grow until all do. None ever shrinks, so that ends.

use crate::code::{Relocation, Site, SiteKind, VmAddress};

/// An architecture's branches to a label. A distance counts from the start of the branch.
pub trait Branch: Copy {
    /// The one without a condition.
    const ALWAYS: Self;

    fn length(self, form: BranchForm) -> u32;

    fn short_form_reaches(self, distance: i32) -> bool;

    fn write(self, form: BranchForm, distance: i32, code: &mut Vec<u8>);

    /// Writes this many bytes of instructions that do nothing.
    fn pad(length: u32, code: &mut Vec<u8>);
}

#[derive(Clone, Copy, PartialEq)]
pub enum BranchForm {
    Short,
    Long,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

impl Label {
    /// Stands in a site for the label's offset, until that is known.
    pub fn as_offset(self) -> u32 {
        self.0
    }
}

/// A place in the code, by what comes before it.
#[derive(Clone, Copy)]
struct Position {
    fixed_bytes: u32,
    relaxables: u32,
}

/// A part of the code whose size is still open.
#[derive(Clone, Copy)]
enum Relaxable<B> {
    Branch { branch: B, target: Label, form: BranchForm },
    Padding { modulus: u32, remainder: u32 },
}

/// Four bytes that hold the distance to a label.
struct Distance {
    field: Position,
    to: Label,
    /// Without one, it counts from the end of the four bytes.
    from: Option<Label>,
}

const DISTANCE_BYTES: usize = 4;

pub struct Buffer<B> {
    fixed_bytes: Vec<u8>,
    relaxables: Vec<(Position, Relaxable<B>)>,
    labels: Vec<Option<Position>>,
    distances: Vec<Distance>,
    sites: Vec<(Position, SiteKind)>,
    relocations: Vec<(Position, VmAddress)>,
}

pub struct Assembled {
    pub machine_code: Vec<u8>,
    pub sites: Vec<Site>,
    pub relocations: Vec<Relocation>,
    pub offsets: Offsets,
}

/// Where everything is for one choice of the branches' forms.
pub struct Offsets {
    /// At `n`, the bytes that the first `n` relaxables take.
    relaxed_bytes: Vec<u32>,
    labels: Vec<Option<Position>>,
}

impl Offsets {
    pub fn of_label(&self, label: Label) -> u32 {
        self.of(self.labels[label.0 as usize].expect("every label that is used is bound"))
    }

    fn of(&self, position: Position) -> u32 {
        position.fixed_bytes + self.relaxed_bytes[position.relaxables as usize]
    }

    fn distance(&self, from: Position, to: Label) -> i32 {
        self.of_label(to) as i32 - self.of(from) as i32
    }
}

impl<B> Default for Buffer<B> {
    fn default() -> Self {
        Self {
            fixed_bytes: Vec::new(),
            relaxables: Vec::new(),
            labels: Vec::new(),
            distances: Vec::new(),
            sites: Vec::new(),
            relocations: Vec::new(),
        }
    }
}

impl<B: Branch> Buffer<B> {
    fn position(&self) -> Position {
        Position { fixed_bytes: self.fixed_bytes.len() as u32, relaxables: self.relaxables.len() as u32 }
    }

    /// If this has not changed between two places, they may be one.
    pub fn fixed_length(&self) -> usize {
        self.fixed_bytes.len()
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.fixed_bytes.extend_from_slice(bytes);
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

    /// The next instruction is to get this address.
    pub fn relocation(&mut self, address: VmAddress) {
        self.relocations.push((self.position(), address));
    }

    pub fn put_branch(&mut self, branch: B, target: Label) {
        self.relaxables.push((self.position(), Relaxable::Branch { branch, target, form: BranchForm::Short }));
    }

    pub fn jump(&mut self, target: Label) {
        self.put_branch(B::ALWAYS, target);
    }

    /// Pads until the offset is `remainder` modulo `modulus`, which is a power of two.
    pub fn align(&mut self, modulus: u32, remainder: u32) {
        self.relaxables.push((self.position(), Relaxable::Padding { modulus, remainder }));
    }

    /// Writes four bytes: the distance to a label from another, or else from their own end.
    pub fn put_distance(&mut self, to: Label, from: Option<Label>) {
        self.distances.push(Distance { field: self.position(), to, from });
        self.put(&[0; DISTANCE_BYTES]);
    }

    pub fn finish(mut self) -> Assembled {
        let mut offsets = Offsets { relaxed_bytes: self.relaxed_bytes(), labels: std::mem::take(&mut self.labels) };
        while self.lengthen_branches(&offsets) {
            offsets.relaxed_bytes = self.relaxed_bytes();
        }

        let mut machine_code = self.write_code(&offsets);
        for &Distance { field, to, from } in &self.distances {
            let distance = match from {
                Some(from) => offsets.of_label(to) as i32 - offsets.of_label(from) as i32,
                None => offsets.distance(field, to) - DISTANCE_BYTES as i32,
            };
            machine_code[offsets.of(field) as usize..][..DISTANCE_BYTES].copy_from_slice(&distance.to_le_bytes());
        }

        let mut sites = Vec::with_capacity(self.sites.len());
        for (position, mut kind) in self.sites {
            if let SiteKind::ExceptionHandler { pad: label }
            | SiteKind::ImplicitException { dispatch: Some(label), .. } = &mut kind
            {
                *label = offsets.of_label(Label(*label));
            }
            sites.push(Site { pc: offsets.of(position), kind });
        }
        let relocate = |(position, address)| Relocation { pc: offsets.of(position), address };
        let relocations = self.relocations.into_iter().map(relocate).collect();
        Assembled { machine_code, sites, relocations, offsets }
    }

    fn relaxed_bytes(&self) -> Vec<u32> {
        let mut totals = Vec::with_capacity(self.relaxables.len() + 1);
        let mut total = 0;
        totals.push(total);
        for &(position, relaxable) in &self.relaxables {
            total += match relaxable {
                Relaxable::Branch { branch, form, .. } => branch.length(form),
                Relaxable::Padding { modulus, remainder } => {
                    remainder.wrapping_sub(position.fixed_bytes + total) % modulus
                }
            };
            totals.push(total);
        }
        totals
    }

    /// Returns whether any had to grow.
    fn lengthen_branches(&mut self, offsets: &Offsets) -> bool {
        let mut has_grown = false;
        for (position, relaxable) in &mut self.relaxables {
            if let Relaxable::Branch { branch, target, form } = relaxable
                && *form == BranchForm::Short
                && !branch.short_form_reaches(offsets.distance(*position, *target))
            {
                *form = BranchForm::Long;
                has_grown = true;
            }
        }
        has_grown
    }

    fn write_code(&self, offsets: &Offsets) -> Vec<u8> {
        let mut code = Vec::with_capacity(offsets.of(self.position()) as usize);
        let mut copied = 0;
        for (index, &(position, relaxable)) in self.relaxables.iter().enumerate() {
            code.extend_from_slice(&self.fixed_bytes[copied..position.fixed_bytes as usize]);
            copied = position.fixed_bytes as usize;
            match relaxable {
                Relaxable::Branch { branch, target, form } => {
                    branch.write(form, offsets.distance(position, target), &mut code);
                }
                Relaxable::Padding { .. } => {
                    B::pad(offsets.relaxed_bytes[index + 1] - offsets.relaxed_bytes[index], &mut code);
                }
            }
        }
        code.extend_from_slice(&self.fixed_bytes[copied..]);
        code
    }
}
