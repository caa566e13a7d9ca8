//! The ids that a fact mentions.
//!
//! Each record lists all its fields here, and the type of each decides whether it holds ids. So a record that grows
//! does not build until it is listed again, and no id can be left out.

use super::*;

/// Visits each id in a fact and in its key, as often as it occurs. The order depends only on where the ids stand, so
/// two facts that differ only in their ids are visited in step.
pub fn visit_ids(query: &Query, fact: &Fact, mut visit: impl FnMut(AnyId)) {
    query.visit_ids(&mut visit);
    fact.visit_ids(&mut visit);
}

type Visitor<'a> = &'a mut dyn FnMut(AnyId);

trait Mentions {
    fn visit_ids(&self, visit: Visitor);
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        impl Mentions for $name {
            fn visit_ids(&self, visit: Visitor) {
                visit(AnyId::from(*self));
            }
        }
    )*};
}

macro_rules! without_ids {
    ($($name:ty),*) => {$(
        impl Mentions for $name {
            fn visit_ids(&self, _: Visitor) {}
        }
    )*};
}

macro_rules! records {
    ($($name:ident { $($field:ident),* $(,)? })*) => {$(
        impl Mentions for $name {
            fn visit_ids(&self, visit: Visitor) {
                let Self { $($field),* } = self;
                $($field.visit_ids(visit);)*
            }
        }
    )*};
}

macro_rules! enums {
    ($($name:ident { $($variant:ident $(($($part:ident),*))?),* $(,)? })*) => {$(
        impl Mentions for $name {
            fn visit_ids(&self, visit: Visitor) {
                match self {
                    $(Self::$variant $(($($part),*))? => {
                        $($($part.visit_ids(visit);)*)?
                    })*
                }
            }
        }
    )*};
}

ids!(ClassId, MethodId, PoolId, ObjectId);

without_ids!(bool, u8, u16, u32, u64, str, Kind, AccessFlags);

records! {
    LinkKey { pool, opcode, operand }
    ValueKey { base, offset, kind }
    ClassInfo {
        id, name, flags, is_jdk, is_hidden, is_record, superclass, supertypes, secondary_super_count, element_kind,
        element_class, instance_size, slow_allocation, has_finalizer, super_check_offset, hash_slot,
    }
    MethodInfo {
        id, holder, name, descriptor, flags, code_size, vtable_index, itable_index, force_inline, dont_inline,
        intrinsic_candidate, caller_sensitive, reserved_stack_access, changes_current_thread, scoped, blackhole,
        intrinsic_disabled,
    }
    Body { bytecode, pool, parameter_classes }
    Bytecode { code, max_locals, max_stack, handlers, class_file_version }
    Handler { start, end, handler, catch_type }
    Profile { invocations, records, decompilations, compiled_size, not_inlinable, must_inline }
    ProfileRecord { bci, counts, classes, null_seen, exception_seen }
    Field { holder, offset, kind, flags, stable, name, class, dimensions }
    Hierarchy { is_leaf, concrete_subtype, implementer, has_finalizable_subclass, most_secondary_supers }
    CallLink { method, appendix, named_class, return_class }
    ObjectInfo { class, array_length, mirrored_class, target_method }
}

enums! {
    Query {
        Class(id), Method(id), Object(id), Body(id), Profile(id), Fields(id), Initialized(id), Hierarchy(id), Mirror(id),
        Link(key), Dispatch(class, method), UniqueMethod(class, method), Value(key),
    }
    Fact {
        Class(it), Method(it), Object(it), Body(it), Profile(it), Fields(it), Initialized(it), Hierarchy(it), Mirror(it),
        Link(it), Dispatch(it), UniqueMethod(it), Value(it),
    }
    ValueBase { Static(class), Object(object) }
    Link { Unresolved, Class(it), Field(it), Call(it), Constant(it) }
}

/// The one place where an id is a bare number.
impl Mentions for Constant {
    fn visit_ids(&self, visit: Visitor) {
        let Self { kind, bits } = *self;
        if kind == Kind::Object {
            ObjectId::new(bits as u32).visit_ids(visit);
        }
    }
}

impl<T: Mentions> Mentions for Option<T> {
    fn visit_ids(&self, visit: Visitor) {
        if let Some(inner) = self {
            inner.visit_ids(visit);
        }
    }
}

impl<T: Mentions> Mentions for [T] {
    fn visit_ids(&self, visit: Visitor) {
        for element in self {
            element.visit_ids(visit);
        }
    }
}

impl<A: Mentions, B: Mentions> Mentions for (A, B) {
    fn visit_ids(&self, visit: Visitor) {
        self.0.visit_ids(visit);
        self.1.visit_ids(visit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{Reader, Text};

    fn mentioned(query: &str, fact: &str) -> String {
        let query = Query::read(&mut Reader::new(query)).unwrap();
        let fact = Fact::read(&mut Reader::new(fact)).unwrap();
        let mut words = Vec::new();
        visit_ids(&query, &fact, |id| {
            words.push(match id {
                AnyId::Class(id) => id.text(),
                AnyId::Method(id) => id.text(),
                AnyId::Pool(id) => id.text(),
                AnyId::Object(id) => id.text(),
            })
        });
        words.join(" ")
    }

    #[test]
    fn the_key_comes_first_and_then_the_fields_in_order() {
        let call = "Link(Call({ method=method#2 appendix=object#3 return_class=class#4 }))";
        assert_eq!(mentioned("Link({ pool=pool#1 opcode=186 })", call), "pool#1 method#2 object#3 class#4");
        assert_eq!(mentioned("Dispatch(class#5, method#6)", "Dispatch(method#7)"), "class#5 method#6 method#7");
    }

    #[test]
    fn only_a_reference_other_than_null_is_an_id() {
        let key = "Link({ pool=pool#1 opcode=18 })";
        assert_eq!(mentioned(key, "Link(Constant({ kind=Object bits=9 }))"), "pool#1 object#9");
        assert_eq!(mentioned(key, "Link(Constant({ kind=Object }))"), "pool#1");
        assert_eq!(mentioned(key, "Link(Constant({ kind=Int bits=9 }))"), "pool#1");
    }
}
