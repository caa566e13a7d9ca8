//! Field accesses, and the fields that are constants.

use super::Parser;
use crate::bytecode::{PoolRef, opcode};
use crate::facts::*;
use crate::ir::*;

/// Where C2 takes the final fields of a constant object for constants. Subpackages do not count.
const TRUSTED_PACKAGES: [&str; 5] =
    ["java/lang", "java/lang/invoke", "sun/invoke", "jdk/internal/foreign", "jdk/incubator/foreign"];
const LATER_TRUSTED_PACKAGES: [&str; 3] = ["java/lang/reflect", "jdk/internal/reflect", "jdk/internal/foreign/layout"];
const TRUSTED_CLASSES: [&str; 4] = [
    "java/util/concurrent/atomic/AtomicIntegerFieldUpdater$AtomicIntegerFieldUpdaterImpl",
    "java/util/concurrent/atomic/AtomicLongFieldUpdater$CASUpdater",
    "java/util/concurrent/atomic/AtomicLongFieldUpdater$LockedUpdater",
    "java/util/concurrent/atomic/AtomicReferenceFieldUpdater$AtomicReferenceFieldUpdaterImpl",
];
/// From this version on, only an initialiser may write a final field.
const STRICT_FINALS_VERSION: u16 = 53;

impl ClassInfo {
    pub(super) fn is(&self, name: &str) -> bool {
        self.is_jdk && *self.name == *name
    }

    /// Empty for a class that is not the JDK's.
    fn jdk_package(&self) -> &str {
        match self.name.rsplit_once('/') {
            Some((package, _)) if self.is_jdk => package,
            _ => "",
        }
    }
}

pub(super) fn value_key(base: ValueBase, field: &Field) -> ValueKey {
    ValueKey { base, offset: field.offset, kind: field.kind }
}

fn order_of(field: &Field) -> MemoryOrder {
    if field.flags.is_volatile() { MemoryOrder::Volatile } else { MemoryOrder::Plain }
}

impl Parser<'_> {
    pub fn access_field(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let Link::Field(field) = self.link(pool_ref)? else { panic!("a field access linked to something else") };
        let holder = self.require(self.facts.class(field.holder, Need::Required))?;
        if matches!(pool_ref.opcode, opcode::PUTFIELD | opcode::PUTSTATIC) {
            self.put_field(&holder, &field);
            return None;
        }
        if field.flags.is_static() {
            return self.get_static(&holder, &field);
        }
        let object = self.pop();
        self.check_not_null(object);
        Some(self.load_field(&holder, &field, object))
    }

    fn get_static(&mut self, holder: &ClassInfo, field: &Field) -> Option<Value> {
        let is_initialized = self.ensure_initialized(field.holder);
        // The VM sets System.in, out and err anew.
        let is_stream = holder.is("java/lang/System") && matches!(&*field.name, "in" | "out" | "err");
        if is_initialized && !is_stream && (field.stable || field.flags.is_final()) {
            // Doing without the value would take the mirror, which costs the same round trip.
            let base = ValueBase::Static(field.holder);
            self.require(self.facts.value(value_key(base, field), Need::Required))?;
            if let Some(constant) = self.constant_field(base, holder, field, true) {
                return Some(constant);
            }
        }
        let mirror = self.require_mirror(field.holder)?;
        Some(self.load_field(holder, field, mirror))
    }

    fn put_field(&mut self, holder: &ClassInfo, field: &Field) {
        let value = self.pop();
        if field.flags.is_final() && !self.may_write_final(field) {
            self.trap(Trap::every_time(Reason::Unresolved));
            return;
        }
        let base = if field.flags.is_static() {
            self.ensure_initialized(field.holder);
            let Some(mirror) = self.require_mirror(field.holder) else { return };
            mirror
        } else {
            let object = self.pop();
            self.check_not_null(object);
            object
        };
        self.store_field(holder, field, base, value);
    }

    fn may_write_final(&self, field: &Field) -> bool {
        let method = &self.scope.method;
        let initializer = if field.flags.is_static() { "<clinit>" } else { "<init>" };
        method.holder.id == field.holder
            && (*method.info.name == *initializer || method.body.bytecode.class_file_version < STRICT_FINALS_VERSION)
    }

    fn has_trusted_finals(&self, holder: &ClassInfo) -> bool {
        holder.is_hidden
            || holder.is_record
            || TRUSTED_PACKAGES.contains(&holder.jdk_package())
            || self.facts.vm.conventions.trusts_reflection && LATER_TRUSTED_PACKAGES.contains(&holder.jdk_package())
            || TRUSTED_CLASSES.iter().any(|name| holder.is(name))
    }

    /// Without any order, even for a volatile field.
    pub fn field_access(&self, holder: &ClassInfo, field: &Field) -> Access {
        let alias = if field.flags.is_volatile() {
            Alias::Unknown
        } else {
            let is_arena_state = *field.name == *"state" && holder.jdk_package() == "jdk/internal/foreign";
            Alias::Field {
                holder: field.holder,
                offset: field.offset,
                is_static: field.flags.is_static(),
                is_arena_state,
            }
        };
        Access::at(field.kind, alias, field.offset as i32)
    }

    pub fn load_field(&mut self, holder: &ClassInfo, field: &Field, base: Value) -> Value {
        if !field.flags.is_static()
            && let Some(object) = self.build.graph.object(base)
            && let Some(constant) = self.field_of_constant(object, holder, field)
        {
            return constant;
        }
        let mut access = self.field_access(holder, field).ordered(order_of(field));
        // As in the interpreter, only `get` holds it weakly. The finaliser's thread must get it even while it is dead.
        if holder.is("java/lang/ref/Reference") && *field.name == *"referent" && *self.scope.method.info.name == *"get"
        {
            access = access.of_referent(Strength::Weak);
        }
        let stamp = self.build.declared(field.kind, field.class);
        let value = self.build.load(access, &[base], stamp);
        if field.dimensions > 0
            && let Some(class) = field.class
        {
            self.declared_arrays.insert(value, class);
        }
        value
    }

    fn field_of_constant(&mut self, object: ObjectId, holder: &ClassInfo, field: &Field) -> Option<Value> {
        if holder.is("java/lang/invoke/CallSite") && *field.name == *"target" {
            return self.call_site_target(object, field);
        }
        let is_trusted = field.flags.is_final() && self.has_trusted_finals(holder);
        self.constant_field(ValueBase::Object(object), holder, field, is_trusted)
    }

    pub fn store_field(&mut self, holder: &ClassInfo, field: &Field, base: Value, value: Value) {
        let value = self.build.narrow(field.kind, value);
        self.note_escape(&[value]);
        let access = self.field_access(holder, field).ordered(order_of(field));
        self.build.store(access, &[base], value);
        if (field.flags.is_final() || field.stable) && !field.flags.is_static() {
            self.note_final_store(base);
        }
    }

    fn constant_field(
        &mut self,
        base: ValueBase,
        holder: &ClassInfo,
        field: &Field,
        trusts_final: bool,
    ) -> Option<Value> {
        if !(field.stable || field.flags.is_final() && trusts_final) {
            return None;
        }
        let key = value_key(base, field);
        let constant = self.facts.value(key, Need::Wanted).flatten()?;
        // A zero may yet be overwritten: in a stable field, or by a constructor that has let its object out early. The
        // JDK's do not.
        let is_complete = field.flags.is_static() || holder.is_jdk && !field.stable || holder.is("java/lang/String");
        if constant.bits == 0 && !(is_complete && field.flags.is_final()) {
            return None;
        }
        let stable_dimensions = if field.stable { field.dimensions } else { 0 };
        Some(self.fold(key, constant, stable_dimensions))
    }

    /// The fact may be from before reflection or `Unsafe` wrote the place, so the shim has to confirm it.
    pub fn fold(&mut self, key: ValueKey, value: Constant, stable_dimensions: u8) -> Value {
        self.facts.assume(Assumption::Value { key, value });
        self.constant(value, stable_dimensions)
    }

    /// An array is only as stable as the least stable way to it, by which the program may write.
    pub fn constant(&mut self, constant: Constant, stable_dimensions: u8) -> Value {
        let value = self.build.constant(constant);
        let known = self.stable_dimensions.entry(value).or_insert(stable_dimensions);
        *known = stable_dimensions.min(*known);
        value
    }

    /// The VM throws the code away when the target changes.
    fn call_site_target(&mut self, call_site: ObjectId, field: &Field) -> Option<Value> {
        let key = value_key(ValueBase::Object(call_site), field);
        let constant = self.facts.value(key, Need::Wanted).flatten()?;
        let target = ObjectId::new(constant.bits as u32)?;
        self.facts.assume(Assumption::CallSiteTarget { call_site, target });
        Some(self.build.object(target))
    }
}
