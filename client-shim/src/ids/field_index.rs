//! A class's fields are read once, and then found without a scan.

use rustc_hash::FxHashMap;

use crate::access::Access;
use crate::vm::{DeclaredField, Klass};

/// The fields that one class declares.
pub struct FieldIndex {
    pub fields: Vec<DeclaredField>,
    pub by_key: FxHashMap<(usize, usize), usize>,
    /// Static fields lie in the mirror, so their offsets are apart.
    pub by_offset: FxHashMap<(bool, u32), usize>,
    /// As it was before the fields were read. Linking may show that a final field is not.
    pub knows_finals: bool,
}

impl FieldIndex {
    pub fn of(class: Klass) -> Self {
        let knows_finals = class.knows_its_finals();
        let fields = class.declared_fields();
        let by_key = fields.iter().map(|field| field.key).zip(0..).collect();
        let by_offset = fields.iter().map(|field| (field.access.has(Access::STATIC), field.offset)).zip(0..).collect();
        Self { fields, by_key, by_offset, knows_finals }
    }
}
