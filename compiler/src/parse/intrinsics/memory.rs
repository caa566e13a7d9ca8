//! `Unsafe`: accesses in every memory order, atomic updates and fences.

use std::sync::Arc;

use super::{Expansion, Parser};
use crate::facts::{ClassInfo, Field, Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

const KINDS: [(&str, Kind); 9] = [
    ("Boolean", Kind::Boolean),
    ("Byte", Kind::Byte),
    ("Char", Kind::Char),
    ("Short", Kind::Short),
    ("Int", Kind::Int),
    ("Long", Kind::Long),
    ("Float", Kind::Float),
    ("Double", Kind::Double),
    ("Reference", Kind::Object),
];

/// Takes a name such as `getIntVolatile` apart.
fn split_name(name: &str) -> Option<(&str, Kind, &str)> {
    KINDS.iter().find_map(|&(word, kind)| name.split_once(word).map(|(verb, order)| (verb, kind, order)))
}

impl Parser<'_> {
    pub(super) fn unsafe_intrinsic(&mut self, method: &MethodInfo, args: &[Value]) -> Option<Expansion> {
        match (&*method.name, args) {
            ("loadFence" | "storeFence" | "storeStoreFence" | "fullFence", [_]) => {
                let pairs = match &*method.name {
                    "loadFence" => Fence::ACQUIRE,
                    "storeFence" => Fence::RELEASE,
                    "storeStoreFence" => Fence::STORE_STORE,
                    _ => Fence::FULL,
                };
                self.build.append(Op::Fence(pairs), Ty::Void, &[], None);
                Some(Expansion::Void)
            }
            ("allocateInstance", &[_, mirror]) => self.allocate_instance(mirror),
            ("copyMemory0", &[_, from, from_offset, to, to_offset, bytes]) => {
                self.copy_memory([[from, from_offset], [to, to_offset]], bytes)
            }
            (name, &[_, base, offset, ref operands @ ..])
                if self.build.ty(base) == Ty::Ref && self.build.ty(offset) == Ty::Long =>
            {
                let (verb, kind, order) = split_name(name)?;
                let expansion = self.unsafe_access(verb, kind, order, [base, offset], operands)?;
                self.inlined.has_unsafe_access = true;
                Some(expansion)
            }
            _ => None,
        }
    }

    fn allocate_instance(&mut self, mirror: Value) -> Option<Expansion> {
        let class = self.facts.object(self.build.graph.object(mirror)?, Need::Wanted)?.mirrored_class?;
        let class = self.facts.class(class, Need::Wanted)?;
        if class.slow_allocation || class.instance_size == 0 {
            return None;
        }
        // The native method tells an agent of the object, if one listens.
        if self.facts.vm.has(Symbol::AllocationsAreWatched) {
            let address = self.build.symbol(Symbol::AllocationsAreWatched);
            let is_watched = self.build.runtime_data(Kind::Int, address, 0);
            let is_unwatched = self.build.is_zero(is_watched);
            self.guard(is_unwatched, self.usual_case()?);
        }
        Some(Expansion::Value(self.allocate(&class)))
    }

    /// Each place is a base and an offset.
    fn copy_memory(&mut self, places: [[Value; 2]; 2], bytes: Value) -> Option<Expansion> {
        let flag = Some(self.facts.vm.thread.doing_unsafe_access).filter(|&offset| offset != 0)?;
        let (flag, target) = (Access::at(Kind::Byte, Alias::Runtime, flag), self.routine(Symbol::CopyMemory)?);
        let (thread, [off, on]) = (self.build.thread(), [0, 1].map(|n| self.build.int(n)));
        self.build.store(flag, &[thread], on);
        let access = Access::indexed(Kind::Byte, Alias::Unknown, 0, 0);
        let [from, to] = places.map(|place| self.build.address(access, &place));
        let op = Op::Leaf { target, effect: Effect::Writes(Alias::Unknown) };
        self.build.append(op, Ty::Void, &[from, to, bytes], None);
        self.build.store(flag, &[thread], off);
        self.inlined.has_unsafe_access = true;
        Some(Expansion::Void)
    }

    fn unsafe_access(
        &mut self,
        verb: &str,
        kind: Kind,
        order: &str,
        at: [Value; 2],
        operands: &[Value],
    ) -> Option<Expansion> {
        let is_ordered = !matches!(order, "" | "Unaligned");
        if order.is_empty()
            && let Some((holder, field)) = self.field_at(at, kind)
        {
            match (verb, operands) {
                ("get", []) => return Some(Expansion::Value(self.load_field(&holder, &field, at[0]))),
                ("put", &[value]) => {
                    self.store_field(&holder, &field, at[0], value);
                    return Some(Expansion::Void);
                }
                _ => {}
            }
        }
        let is_bytes = self.build.stamp(at[0]).is_non_null()
            && self.build.stamp(at[0]).class == Some(self.facts.array_class(Kind::Byte))
            && !matches!(kind, Kind::Object | Kind::Boolean);
        let alias = if is_bytes && !is_ordered && operands.len() == usize::from(verb == "put") {
            Alias::Element(Kind::Byte)
        } else if self.build.stamp(at[0]).is_null() && !is_ordered && verb == "put" && kind != Kind::Object {
            // Outside the heap it changes no field or element.
            Alias::Runtime
        } else {
            Alias::Unknown
        };
        let access = Access::indexed(kind, alias, 0, 0).ordered(match order {
            "Opaque" => MemoryOrder::Opaque,
            "Acquire" => MemoryOrder::Acquire,
            "Release" => MemoryOrder::Release,
            "Plain" => MemoryOrder::Plain,
            _ if !is_ordered && matches!(verb, "get" | "put") => MemoryOrder::Plain,
            _ => MemoryOrder::Volatile,
        });
        let is_word = matches!(kind, Kind::Int | Kind::Long | Kind::Object);
        let (atomic, operands): (_, Args) = match (verb, operands) {
            ("get", []) => return Some(Expansion::Value(self.unsafe_load(access, at))),
            ("put", &[value]) => {
                self.build.store(access, &at, value);
                return Some(Expansion::Void);
            }
            _ if !is_word => return None,
            ("compareAndSet" | "weakCompareAndSet", &[old, new]) => (Atomic::CompareAndSet, [new, old][..].into()),
            ("compareAndExchange", &[old, new]) => (Atomic::CompareAndExchange, [new, old][..].into()),
            ("getAndSet", &[_]) => (Atomic::Exchange, operands.into()),
            ("getAndAdd", &[_]) => (Atomic::Add, operands.into()),
            _ => return None,
        };
        let (access, mut args) = self.build.fold_address(access, &at);
        args.extend(operands);
        let result = if atomic == Atomic::CompareAndSet { Kind::Boolean } else { kind };
        let op = Op::Atomic(atomic, access);
        Some(Expansion::Value(self.build.append_with(op, Ty::of(result), &args, None, Stamp::of_kind(result))))
    }

    /// The field that the place is known to be, unless that is volatile.
    fn field_at(&self, [base, offset]: [Value; 2], kind: Kind) -> Option<(Arc<ClassInfo>, Field)> {
        let (stamp, offset) = (self.build.stamp(base), self.build.graph.bits(offset)?);
        let class = self.facts.class(stamp.class.filter(|_| stamp.is_non_null())?, Need::Wanted)?;
        if class.is_array() || class.flags.is_interface() || class.is("java/lang/Class") || kind == Kind::Boolean {
            return None;
        }
        let fields = self.facts.fields(class.id, Need::Wanted)?;
        let field = fields.iter().find(|field| (i64::from(field.offset), field.kind) == (offset, kind))?;
        let holder = self.facts.class(field.holder, Need::Wanted).filter(|_| !field.flags.is_volatile())?;
        Some((holder, field.clone()))
    }

    fn unsafe_load(&mut self, mut access: Access, at: [Value; 2]) -> Value {
        let is_boolean = access.kind == Kind::Boolean;
        if is_boolean {
            access.kind = Kind::Byte;
        }
        if access.kind == Kind::Object && self.may_be_referent(at) {
            access = access.of_referent(Strength::Unknown);
        }
        let value = self.build.load(access, &at, Stamp::of_kind(access.kind));
        if !is_boolean {
            return value;
        }
        let is_false = self.build.is_zero(value);
        self.build.holds(!is_false)
    }

    fn may_be_referent(&mut self, [base, offset]: [Value; 2]) -> bool {
        let Some(reference) = self.facts.named_class("java/lang/ref/Reference") else { return true };
        if !self.build.stamp(offset).contains(self.facts.vm.objects.referent.into()) {
            return false;
        }
        let is_reference = self.build.is_instance(base, reference, false, Null::Fails);
        self.facts.class(reference, Need::Wanted).is_none() || self.build.decide(is_reference) != Some(false)
    }
}
