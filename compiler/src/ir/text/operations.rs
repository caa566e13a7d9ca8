//! The text form of operations and their parts.

use crate::code::Resume;
#[cfg(test)]
use crate::facts::Kind;
use crate::ir::*;
use crate::job::Pass;
use crate::text::*;

text_ids! {
    Value: "v", Value::index, Value::new;
    Block: "b", Block::index, Block::new;
    StateId: "s", StateId::index, StateId::new;
    SpeculationSite: "site#", |site: SpeculationSite| site.0, SpeculationSite;
    Speculation: "#", |it: Speculation| it.0, Speculation;
}

text_enums! {
    Op {
        Constant(bits), Object(object), Symbol(symbol), Class(class), Virtual { class, identity, is_box },
        Parameter(index), Phi, Unary(how), Binary(how), BinaryWithLoad(how, access),
        Compare(how), FusedMultiplyAdd, Holds(predicate), Select(predicate), Boxed(access), ClassOf,
        Broadcast, VectorConstant, VectorLoad(access), VectorStore(access), Lanewise(how), Reduce(how),
        InterfaceMethods(class), MirrorOf, Load(access), Store(access, facts), Atomic(how, access), Address(access),
        RefersTo(access), KeepAlive, Blackhole, Fence(pairs), ConstructorFence, Pause,
        Thread, New { zeroed }, NewArray { element }, Lock(index),
        Unlock(index), AdoptLock(index), Call(call), Leaf { target, effect }, Runtime(what), CaughtException, Poll,
        Guard(predicate, trap), Believe(predicate, belief), LoopEntry(site), Checkpoint, Goto, If(predicate),
        Table(index), Catch, Return, Unwind, Trap(trap),
    }
    Ty { Void, Int, Long, Float, Double, Ref, Narrow, Class, Raw, Vector(vector) }
    Unary {
        Negate, Abs, Convert, ZeroExtend, Reinterpret, ToByte, ToChar, ToShort, Sqrt, Floor, Ceil, Rint, LeadingZeros,
        TrailingZeros, BitCount, ReverseBytes, ToHalf, FromHalf,
    }
    Binary { Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, UnsignedShr, RotateLeft, MulHigh, UnsignedMulHigh }
    Comparison { Signed, UnorderedIsLess, UnorderedIsGreater }
    Test {
        Equal, Less, Below, NoCommonBits, FloatEqual, FloatLess, FloatLessOrEqual, Overflows(how),
        InstanceOf { class, exact, null }, Subclass,
    }
    Null { Passes, Fails, Impossible }
    Alias {
        Field { holder, offset, is_static, is_arena_state }, Element(kind), ArrayLength, Metadata, Runtime, Referent,
        Unknown,
    }
    MemoryOrder { Plain, Opaque, Acquire, Release, Volatile }
    Storage { Heap, Handle, OsrBuffer }
    Strength { Strong, Weak, Phantom, Unknown }
    Atomic { CompareAndSet, CompareAndExchange, Exchange, Add }
    Dispatch { Static, Direct, VirtualCache, InterfaceCache, Found }
    OnException { Unwind, Catch, Deoptimize }
    Routine { Vm(symbol), Kernel(kernel) }
    Kernel { Mismatch, FindByte, FindChar, FindNegative, FindBytes, FindChars, Inflate, CompressLatin1, CompressAscii }
    Effect { Pure, Reads, Writes(alias) }
    Runtime { NewMultiArray, NullPointer, DivisionByZero, IndexOutOfBounds, ClassCast, ArrayStore }
    Reason { NullCheck, RangeCheck, ClassCheck, ArrayStoreCheck, DivisionByZero, Unreached, Unresolved, Constraint }
    Resume { Reexecute, InCall, Rethrow }
    Subject { Stamp, DecidedCondition, RemovedCheck, ForwardedLoad }
    VectorType { I8x16, I16x8, I32x4, I64x2, F32x4, F64x2, I8x32, I16x16, I32x8, I64x4, F32x8, F64x4 }
    Lanewise { Add, Sub, Mul, Div, And, Or, Xor, Minimum, Maximum, Shl, Shr, UnsignedShr, Abs, Sqrt, ToFloat }
}

text_records! {
    StoreFacts { object_is_new, value_is_null }
    Fence { load_load, load_store, store_load, store_store }
    Call { method, dispatch, on_exception, polls }
    Belief { pass, subject }
    Handlers { catch_errors, may_return, locals }
}

impl Text for Pass {
    fn text(&self) -> String {
        self.name().into()
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        let name: String = input.token()?;
        Self::named(&name).ok_or_else(|| format!("there is no pass {name}"))
    }
}

impl Text for Predicate {
    fn text(&self) -> String {
        let Self { test, negated } = self;
        format!("{}{}", if *negated { "not " } else { "" }, test.text())
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        let negated = input.accept("not");
        Ok(Self { test: Test::read(input)?, negated })
    }
}

/// As in `Int Element(Int) +16 <<2`, `Long Metadata +56 as Class` or `Object Referent +12 Acquire Weak`.
impl Text for Access {
    fn text(&self) -> String {
        let Self { kind, ty, alias, offset, scale, order, storage, strength } = *self;
        let mut text = format!("{} {} {offset:+}", kind.text(), alias.text());
        if let Some(scale) = scale {
            text += &format!(" <<{scale}");
        }
        if ty != Ty::of(kind) {
            text += &format!(" as {}", ty.text());
        }
        if order != MemoryOrder::Plain {
            text += &format!(" {}", order.text());
        }
        if storage != Storage::Heap {
            text += &format!(" {}", storage.text());
        }
        if strength != Strength::Strong {
            text += &format!(" {}", strength.text());
        }
        text
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        let kind = Kind::read(input)?;
        let alias = Alias::read(input)?;
        let offset = input.token()?;
        let scale = if input.accept("<<") { Some(input.number()?) } else { None };
        let ty = if input.accept("as") { Ty::read(input)? } else { Ty::of(kind) };
        let order = input.optional().unwrap_or(MemoryOrder::Plain);
        let storage = input.optional().unwrap_or(Storage::Heap);
        let strength = input.optional().unwrap_or(Strength::Strong);
        Ok(Self { kind, ty, alias, offset, scale, order, storage, strength })
    }
}

impl Text for Trap {
    fn text(&self) -> String {
        let Self { reason, speculation, patience } = self;
        let mut text = reason.text();
        if let Some(speculation) = speculation {
            text += &format!(" {}", speculation.text());
        }
        if *patience != 0 {
            text += &format!(" patience={patience}");
        }
        text
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        let reason = Reason::read(input)?;
        let speculation = input.optional();
        Ok(Self { reason, speculation, patience: Text::read_field(input, "patience")? })
    }
}
