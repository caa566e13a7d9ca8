//! The constants, texts and jump tables that follow a method's code.

use rustc_hash::FxHashMap;

use super::Emitter;
use crate::backend::Isa;
use crate::backend::buffer::Label;

const ALIGNMENT: u32 = 8;

#[derive(Default)]
pub struct DataPool {
    entries: Vec<(Label, Data)>,
    words: FxHashMap<i64, Label>,
}

enum Data {
    Bytes(Vec<u8>),
    Table(Vec<Label>),
}

impl<I: Isa> Emitter<'_, I> {
    pub fn add_bytes(&mut self, bytes: Vec<u8>) -> Label {
        self.add_data(Data::Bytes(bytes))
    }

    /// Equal words are stored once.
    pub fn add_word(&mut self, bits: i64) -> Label {
        if let Some(&label) = self.data.words.get(&bits) {
            return label;
        }
        let label = self.add_bytes(bits.to_le_bytes().into());
        self.data.words.insert(bits, label);
        label
    }

    /// Each entry has four bytes: the distance from the table's start to its target.
    pub fn add_jump_table(&mut self, targets: Vec<Label>) -> Label {
        self.add_data(Data::Table(targets))
    }

    fn add_data(&mut self, data: Data) -> Label {
        let label = self.asm.label();
        self.data.entries.push((label, data));
        label
    }

    pub(super) fn write_data(&mut self) {
        for (label, data) in std::mem::take(&mut self.data.entries) {
            self.asm.align(ALIGNMENT, 0);
            self.asm.bind(label);
            match data {
                Data::Bytes(bytes) => self.asm.put(&bytes),
                Data::Table(targets) => {
                    for target in targets {
                        self.asm.put_distance(target, Some(label));
                    }
                }
            }
        }
    }
}
