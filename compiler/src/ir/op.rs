//! The operations. Allocation, locking, barriers and type checks stay single nodes until code is emitted.

use super::{Access, Alias, Atomic, Belief, Fence, Lanewise, Predicate, SpeculationSite, StoreFacts, Trap};
use crate::facts::{ClassId, Kind, MethodId, ObjectId, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An integer, or the bits of a float or double. As a reference it is 0, for null.
    Constant(i64),
    Object(ObjectId),
    /// The address of some of the VM's data, as a long.
    Symbol(Symbol),
    /// The address of a class.
    Class(ClassId),
    /// An object that exists only in frame states, with its fields or elements at that point as arguments.
    Virtual {
        class: ClassId,
        identity: u32,
        is_box: bool,
    },
    Parameter(u16),
    Phi,

    Unary(Unary),
    Binary(Binary),
    /// The argument that follows the address, combined with an array's element. Only the back end makes it.
    BinaryWithLoad(Binary, Access),
    /// -1, 0 or 1.
    Compare(Comparison),
    FusedMultiplyAdd,
    /// 1 if the predicate holds, else 0.
    Holds(Predicate),
    /// The third argument if the predicate holds, else the fourth.
    Select(Predicate),

    /// Its first argument, which is what `valueOf` gave for the second. The access is to the box's field.
    Boxed(Access),

    /// A vector with the argument in each lane.
    Broadcast,
    /// A vector with a constant argument for each lane.
    VectorConstant,
    /// Fills the lanes from adjacent elements. The access and the arguments are those of a load of the first.
    VectorLoad(Access),
    /// The vector follows the address of the first element.
    VectorStore(Access),
    Lanewise(Lanewise),
    /// Combines all lanes of a vector of ints or longs, in any order.
    Reduce(Lanewise),

    /// The class of an object.
    ClassOf,
    /// Where a class has its methods for this interface, or zero if it does not implement it.
    InterfaceMethods(ClassId),
    /// The `java.lang.Class` of a class.
    MirrorOf,
    /// Arguments: base, and index if the access has one.
    Load(Access),
    /// The value follows the address.
    Store(Access, StoreFacts),
    /// The new value follows the address, and then for a comparison the expected one.
    Atomic(Atomic, Access),
    /// A raw pointer into an object.
    Address(Access),
    /// 1 if a `Reference` refers to the second argument. The collector does not hear of this read, so the referent
    /// must never be a value of its own.
    RefersTo(Access),
    /// The objects are reachable up to here.
    KeepAlive,
    /// The arguments are computed, and escape.
    Blackhole,
    /// The processor has to keep the order that it names. No pass moves any access across it.
    Fence(Fence),
    /// A store-store fence after the stores that initialise an object, so that a thread that finds the object sees
    /// them. Stores stay on their side of it, and nothing else minds it. The argument is the object, if that is known:
    /// the fence does not keep it alive or let it escape, and goes when the object does.
    ConstructorFence,
    /// A hint in a loop that waits for another thread. No access moves across it.
    Pause,
    /// The address of the running thread's `JavaThread`.
    Thread,

    /// Arguments: the class, and its size in bytes. If the size is a constant, so is the class.
    ///
    /// Each allocation ends in a store-store fence, for the header and the zeros. What it does not zero is written
    /// before a later [`Op::ConstructorFence`].
    New {
        zeroed: Zeroed,
    },
    /// Arguments: the class, a length that is not negative, and perhaps how many of the first elements need no zeroing.
    NewArray {
        element: Kind,
    },
    /// The operand is the index of the lock's box in the frame. A lock acquires, and an unlock releases.
    Lock(u16),
    Unlock(u16),
    /// Stores the content of a box that the interpreter handed over.
    AdoptLock(u16),

    Call(Call),
    /// A call that cannot reach a safepoint.
    Leaf {
        target: Routine,
        effect: Effect,
    },
    /// A call into the VM that keeps all registers.
    Runtime(Runtime),
    /// Comes after an [`Op::Catch`], with no safepoint in between.
    CaughtException,
    Poll,

    /// Traps unless the predicate holds.
    Guard(Predicate, Trap),
    /// Ends the process unless the predicate holds. Only stress modes make it, and no pass looks into it.
    Believe(Predicate, Belief),
    /// Holds the state before a loop, for the guards that move there.
    LoopEntry(SpeculationSite),
    /// Holds a state before a new object may escape, for its allocation to move there.
    Checkpoint,

    Goto,
    /// To the first successor if the predicate holds.
    If(Predicate),
    /// Jumps by one of the graph's tables.
    Table(u32),
    /// Follows a call: to the first successor if that returns, to the second if it throws.
    Catch,
    Return,
    /// Leaves the method with an exception.
    Unwind,
    Trap(Trap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Abs,
    /// Java's conversion to the node's type.
    Convert,
    /// An int as an unsigned long.
    ZeroExtend,
    /// The same bits as another type.
    Reinterpret,
    ToByte,
    ToChar,
    ToShort,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    /// Between a float and the bits of a half-precision one, as a short.
    ToHalf,
    FromHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// An integer divisor is not zero.
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    UnsignedShr,
    RotateLeft,
    MulHigh,
    UnsignedMulHigh,
}

impl Binary {
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::MulHigh | Self::UnsignedMulHigh)
    }

    /// Its second operand is an int, whatever the first.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::UnsignedShr | Self::RotateLeft)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Signed,
    UnorderedIsLess,
    UnorderedIsGreater,
}

/// Bit `n` is set if the four bytes at `4 * n` need zeroing. Whatever lies past the mask always does.
pub type Zeroed = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub method: MethodId,
    pub dispatch: Dispatch,
    pub on_exception: OnException,
    /// The callee is sure to look for a safepoint. A critical downcall does not, nor the interpreter's own `Math.sin`.
    pub polls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Static,
    Direct,
    VirtualCache,
    InterfaceCache,
    /// The last argument is the address of the method, read from a vtable or itable.
    Found,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnException {
    /// Nothing in this compilation catches it or holds a lock.
    Unwind,
    /// An [`Op::Catch`] follows the call.
    Catch,
    /// It never happened, so the VM may discard the code.
    Deoptimize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// A C function or a stub of the VM.
    Vm(Symbol),
    Kernel(Kernel),
}

listed_enum! {
    /// Loops over memory. The arguments are an address, an address or a value, and a count. The result is the index at
    /// which the loop stopped, or the count.
    pub enum Kernel {
        /// Stops at the first byte that differs.
        Mismatch,
        FindByte,
        FindChar,
        FindNegative,
        /// These two take the address of a text to look for, and its length as a fourth argument.
        FindBytes,
        FindChars,
        /// Bytes to chars.
        Inflate,
        /// Chars to bytes, up to the first that does not fit.
        CompressLatin1,
        CompressAscii,
    }
}

/// What a node may change of the memory that Java code sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// The result depends on the arguments alone.
    Pure,
    /// Nothing, but the result may differ from one time to the next.
    Reads,
    Writes(Alias),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runtime {
    /// Arguments: the class, then each length.
    NewMultiArray,
    /// These make the exception, and do not throw it.
    NullPointer,
    DivisionByZero,
    /// Arguments: index and length.
    IndexOutOfBounds,
    /// Arguments: the object's class, and the class that it should have.
    ClassCast,
    /// The argument is the class of the value.
    ArrayStore,
}

impl Op {
    /// A graph has one node for each constant, so two are equal only if they are the same value.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Object(_) | Op::Symbol(_) | Op::Class(_))
    }

    /// It belongs to no block.
    pub fn is_floating(self) -> bool {
        self.is_constant() || matches!(self, Op::Virtual { .. })
    }

    pub fn is_allocation(self) -> bool {
        matches!(self, Op::New { .. } | Op::NewArray { .. })
    }

    pub fn is_vector_access(self) -> bool {
        matches!(self, Op::VectorLoad(_) | Op::VectorStore(_))
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Goto | Op::If(_) | Op::Table(_) | Op::Catch | Op::Return | Op::Unwind | Op::Trap(_))
    }

    pub fn predicate(self) -> Option<Predicate> {
        match self {
            Op::Holds(predicate)
            | Op::Select(predicate)
            | Op::Guard(predicate, _)
            | Op::If(predicate)
            | Op::Believe(predicate, _) => Some(predicate),
            _ => None,
        }
    }
}
