//! The inner loops of strings.

use super::{Expansion, Parser};
use crate::facts::{Kind, MethodInfo};
use crate::ir::*;

impl Parser<'_> {
    pub(super) fn string_intrinsic(&mut self, method: &MethodInfo, args: &[Value]) -> Option<Expansion> {
        // The callers of these two have checked the array and the index.
        let char_in_bytes = Access { kind: Kind::Char, scale: Some(1), ..self.build.element(Kind::Byte) };
        match (&*method.name, args) {
            ("getChar", &[bytes, index]) => {
                Some(Expansion::Value(self.build.load(char_in_bytes, &[bytes, index], Stamp::of_kind(Kind::Char))))
            }
            ("putChar", &[bytes, index, char]) => {
                self.build.store(char_in_bytes, &[bytes, index], char);
                Some(Expansion::Void)
            }
            _ => None,
        }
    }
}
