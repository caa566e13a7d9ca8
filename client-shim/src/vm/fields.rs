//! The fields that a class declares, read in one pass.

use super::hotspot as hs;
use super::jdk::FieldFormat;
use super::memory::{Array, Link, Ptr};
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
    method_offset: Option<u32>,
}

impl DeclaredField {
    /// Its offset, if it is `ResolvedMethodName.vmtarget`, which holds a `Method*`.
    pub(super) fn method_offset(&self) -> Option<u32> {
        self.method_offset
    }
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
        let class = self.instance().expect("an array class has no constant pool");
        // SAFETY: the flag says that it is a class.
        let pool = unsafe { self.scope.natives().pool.call(self.scope, class, true) };
        pool.ok().flatten().expect("a class that is no array has a constant pool")
    }

    /// Until it is linked, the VM has not looked for assignments to final fields.
    pub fn knows_its_finals(self) -> bool {
        self.is_linked() || self.kept_pool().class_file_version() >= FIRST_VERSION_WITH_STRICT_FINALS
    }

    /// Static and injected ones too.
    pub fn declared_fields(self) -> Vec<DeclaredField> {
        let Some(class) = self.instance() else { return Vec::new() };
        let offsets = &self.scope.vm.layout.class;
        loop {
            let pool = self.kept_pool();
            let fields = self.raw_fields(class, pool);
            let annotations = class.try_follow(offsets.annotations);
            // A redefinition renumbers the names.
            self.scope.await_collection();
            if class.read(offsets.pool) != pool.address() {
                continue;
            }
            let by_field = annotations.and_then(|all| all.try_follow(offsets.field_annotations));
            let mut declared = Vec::with_capacity(fields.len());
            for (index, field) in fields.into_iter().enumerate() {
                let attribute = by_field.and_then(|by_field| by_field.element(index)?.target());
                // SAFETY: the class had this pool before and after the fields were read.
                declared.push(unsafe { self.declared(field, attribute, pool) });
            }
            return declared;
        }
    }

    /// # Safety
    /// The field was read while its class had this pool.
    unsafe fn declared(self, field: RawField, annotations: Option<Ptr<Array<u8>>>, pool: Pool<'s>) -> DeclaredField {
        let symbol = |index: u32| {
            if !field.injected {
                // SAFETY: the caller vouches for the pool.
                return unsafe { pool.symbol(index) };
            }
            // SAFETY: an injected field has indices into the VM's own symbols, which are never freed.
            let link = unsafe { Ptr::<Link<hs::Symbol>>::new(self.scope.vm.layout.vm_symbols + index as usize * 8) };
            Symbol { ptr: link.target(), scope: self.scope }
        };
        let name = symbol(field.name);
        let descriptor = symbol(field.descriptor);
        let holds_method = name.bytes() == b"vmtarget" && self.is_named("java/lang/invoke/ResolvedMethodName");
        // `System.setOut` and its like write to final fields.
        let changes =
            field.updated || matches!(name.bytes(), b"in" | b"out" | b"err") && self.is_named("java/lang/System");
        let annotations = match annotations {
            // SAFETY: an attribute never changes.
            Some(attribute) if !field.injected => annotations::types(unsafe { attribute.bytes() }),
            _ => Vec::new(),
        };
        DeclaredField {
            name: name.text().into(),
            descriptor: descriptor.bytes().into(),
            key: (name.key(), descriptor.key()),
            offset: field.offset,
            access: Access(field.access & Access::OF_FIELDS & !if changes { Access::FINAL } else { 0 }),
            is_declared_final: Access(field.access).has(Access::FINAL),
            annotated_stable: annotations.into_iter().any(|index| pool.has_text_at(index, STABLE)),
            stable: field.stable,
            method_offset: holds_method.then_some(field.offset),
        }
    }

    fn raw_fields(self, class: Ptr<'s, hs::InstanceKlass>, pool: Pool<'s>) -> Vec<RawField> {
        let lax = pool.class_file_version() < FIRST_VERSION_WITH_STRICT_FINALS;
        match self.scope.vm.jdk.fields {
            FieldFormat::Array { table, generic, injected, stable, updated_final } => {
                const SHORTS: usize = 6;
                let table = class.follow(table);
                let short = |index| table.element(index).map_or(0, Ptr::get);
                // The fields are followed by one short for each generic signature.
                let mut fields = Vec::new();
                let mut end = table.length();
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
            FieldFormat::Stream { ref decode, injected, stable, statuses, updated_final } => {
                let records = decode.call(self.scope, class).expect("the VM decodes the fields of any class");
                let status = |index| class.try_follow(statuses)?.element(index).map(Ptr::get);
                let field = |(index, record): (usize, &Ref)| RawField {
                    name: record.get(Field::NameIndex) as u32,
                    descriptor: record.get(Field::SignatureIndex) as u32,
                    offset: record.get(Field::Offset) as u32,
                    access: record.get(Field::ClassfileFlags) as u16,
                    injected: record.get(Field::InternalFlags) & injected != 0,
                    stable: record.get(Field::InternalFlags) & stable != 0,
                    updated: lax && status(index).is_none_or(|status| status & updated_final != 0),
                };
                records.references().iter().enumerate().map(field).collect()
            }
        }
    }
}
