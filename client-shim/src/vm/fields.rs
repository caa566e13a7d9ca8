//! The fields that a class declares, read in one pass.

use super::jdk::FieldFormat;
use super::memory::Ptr;
use super::natives::Argument;
use super::peer::{Field, Ref};
use super::{Klass, Pool, Scope, Symbol};
use crate::access::Access;
use crate::annotations;

/// Older class files may assign a final field in any method of its class.
const FIRST_VERSION_WITH_STRICT_FINALS: u32 = 53;

const STABLE: &str = "Ljdk/internal/vm/annotation/Stable;";

pub struct DeclaredField {
    pub name: Box<str>,
    pub descriptor: Box<[u8]>,
    /// The keys of the symbols of its name and descriptor.
    pub key: (usize, usize),
    pub offset: u32,
    /// Not final if its value can change nonetheless.
    pub access: Access,
    pub is_declared_final: bool,
    /// The VM honours `@Stable` only in the JDK's own loaders.
    pub stable: bool,
    pub annotated_stable: bool,
}

struct RawField {
    name: u32,
    descriptor: u32,
    offset: u32,
    access: u16,
    injected: bool,
    stable: bool,
    updated: bool,
}

impl Scope {
    /// Whether a virtual object lists its fields by rising offset, as opposed to superclass first and as declared.
    pub fn orders_fields_by_offset(&self) -> bool {
        self.vm.jdk.fields_by_offset
    }
}

impl<'s> Klass<'s> {
    /// The class's current pool. The handle keeps it, and the tables that belong to it, through a redefinition.
    pub(super) fn kept_pool(self) -> Pool<'s> {
        let wrapper = self.scope.vm.jdk.natives.pool.object(&[self.argument(), Argument::Number(1)]);
        let ptr = wrapper.ok().and_then(|wrapper| self.scope.returned_metadata(wrapper));
        Pool { ptr: ptr.expect("a class that is no array has a constant pool"), scope: self.scope }
    }

    /// Until it is linked, the VM has not looked for assignments to final fields.
    pub fn knows_its_finals(self) -> bool {
        self.is_linked() || self.kept_pool().class_file_version() >= FIRST_VERSION_WITH_STRICT_FINALS
    }

    /// Static and injected ones too.
    pub fn declared_fields(self) -> Vec<DeclaredField> {
        if self.is_array() {
            return Vec::new();
        }
        loop {
            let pool = self.kept_pool();
            let fields = self.raw_fields(pool);
            let annotations = self.ptr.try_follow(self.scope.vm.layout.class.annotations);
            // A redefinition renumbers the names.
            self.scope.await_collection();
            if self.ptr.follow(self.scope.vm.layout.class.pool) == pool.ptr {
                let annotations =
                    annotations.and_then(|all| all.try_follow(self.scope.vm.layout.class.field_annotations));
                let mut annotations = annotations.into_iter().flat_map(Ptr::pointers);
                return fields.into_iter().map(|field| self.declared(field, annotations.next(), pool)).collect();
            }
        }
    }

    fn declared(self, field: RawField, annotations: Option<Ptr>, pool: Pool<'s>) -> DeclaredField {
        let symbol = |index: u32| match field.injected {
            true => Symbol { ptr: self.scope.vm.layout.vm_symbols.follow(index as usize * 8), scope: self.scope },
            false => pool.symbol(index),
        };
        let (name, descriptor) = (symbol(field.name), symbol(field.descriptor));
        // `System.setOut` and its like write to final fields.
        let changes =
            field.updated || matches!(name.bytes(), b"in" | b"out" | b"err") && self.is_named("java/lang/System");
        let annotations = annotations.filter(|array| array.0 != 0 && !field.injected);
        let annotations =
            annotations.map(|array| annotations::types(array.at(4).bytes(array.length()))).unwrap_or_default();
        DeclaredField {
            name: name.text().into(),
            descriptor: descriptor.bytes().into(),
            key: (name.key(), descriptor.key()),
            offset: field.offset,
            access: Access(field.access & Access::OF_FIELDS & !if changes { Access::FINAL } else { 0 }),
            is_declared_final: Access(field.access).has(Access::FINAL),
            annotated_stable: annotations.into_iter().any(|index| pool.has_text_at(index, STABLE)),
            stable: field.stable,
        }
    }

    fn raw_fields(self, pool: Pool<'s>) -> Vec<RawField> {
        let lax = pool.class_file_version() < FIRST_VERSION_WITH_STRICT_FINALS;
        match self.scope.vm.jdk.fields {
            FieldFormat::Array { table, generic, injected, stable, updated_final } => {
                const SHORTS: usize = 6;
                let table = self.ptr.follow(table);
                let short = |index| table.element(index, 2).map_or(0, |element| element.read::<u16>(0));
                // The fields are followed by one short for each generic signature.
                let (mut fields, mut end) = (Vec::new(), table.length());
                while (fields.len() + 1) * SHORTS <= end {
                    let [flags, name, descriptor, _, low, high] =
                        std::array::from_fn(|at| short(fields.len() * SHORTS + at));
                    end -= usize::from(flags & generic != 0);
                    fields.push(RawField {
                        name: name.into(),
                        descriptor: descriptor.into(),
                        offset: (u32::from(high) << 16 | u32::from(low)) >> 2,
                        access: flags,
                        injected: flags & injected != 0,
                        stable: flags & stable != 0,
                        updated: lax && flags & updated_final != 0,
                    });
                }
                fields
            }
            FieldFormat::Stream { decode, injected, stable, statuses, updated_final } => {
                let records = decode.object(&[self.argument()]).expect("the VM decodes the fields of any class");
                let status = |index| self.ptr.try_follow(statuses)?.element(index, 1).map(|it: Ptr| it.read::<u8>(0));
                let field = |(index, record): (usize, &Ref)| RawField {
                    name: record.get(Field::NameIndex) as u32,
                    descriptor: record.get(Field::SignatureIndex) as u32,
                    offset: record.get(Field::Offset) as u32,
                    access: record.get(Field::ClassfileFlags) as u16,
                    injected: record.get(Field::InternalFlags) & injected != 0,
                    stable: record.get(Field::InternalFlags) & stable != 0,
                    updated: lax && status(index).is_none_or(|status| status & updated_final != 0),
                };
                records.elements().iter().enumerate().map(field).collect()
            }
        }
    }
}
