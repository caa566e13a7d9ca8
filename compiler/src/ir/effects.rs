//! The one table of what each operation depends on and does. Passes ask here, and keep no lists of their own.

use super::{Alias, Binary, Effect, Fence, Graph, MemoryOrder, Op, Stamp, Ty, Value};

/// An array that nothing uses may go only if it is so short that no limit of the VM could refuse it.
const SURELY_FITTING_LENGTH: Stamp = Stamp::range(0, 256);

#[derive(Clone, Copy)]
struct Effects {
    freedom: Freedom,
    /// What it may write, or make visible of other threads' writes.
    writes: Option<Alias>,
    stop: Stop,
}

#[derive(Clone, Copy, PartialEq)]
enum Freedom {
    /// Equal arguments give an equal result, and nothing else happens.
    Pure,
    /// It can go if nothing uses its result.
    Removable,
    Fixed,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Never,
    /// It has a state, from which the interpreter may take over for good.
    Exit,
    /// The VM may collect, unload, redefine, run a handshake or deoptimise here, and the code then go on.
    Safepoint,
}

impl Op {
    /// No arm has a wildcard, so a new operation has to be entered here.
    fn effects(self) -> Effects {
        use Freedom::*;
        const ANYTHING: Option<Alias> = Some(Alias::Unknown);
        let (freedom, writes, stop) = match self {
            Op::Constant(_) | Op::Object(_) | Op::Symbol(_) | Op::Class(_) | Op::Virtual { .. } => {
                (Removable, None, Stop::Never)
            }
            Op::Parameter(_) | Op::Phi | Op::Address(_) | Op::Thread | Op::RefersTo(_) | Op::BinaryWithLoad(..) => {
                (Removable, None, Stop::Never)
            }

            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::FusedMultiplyAdd => (Pure, None, Stop::Never),
            Op::Holds(_) | Op::Select(_) | Op::Boxed(_) => (Pure, None, Stop::Never),
            Op::ClassOf | Op::MirrorOf | Op::InterfaceMethods(_) => (Pure, None, Stop::Never),

            // It may show that another thread has written, so earlier reads are out of date.
            Op::Load(access) if access.order != MemoryOrder::Plain => (Fixed, ANYTHING, Stop::Never),
            Op::Load(access) => match access.alias {
                Alias::ArrayLength | Alias::Metadata => (Pure, None, Stop::Never),
                Alias::Field { .. } | Alias::Element(_) | Alias::Runtime | Alias::Referent => {
                    (Removable, None, Stop::Never)
                }
                // A program may count on the fault of a raw read.
                Alias::Unknown => (Fixed, None, Stop::Never),
            },
            Op::Store(access, _) => (Fixed, Some(access.alias), Stop::Never),
            Op::Leaf { effect, .. } => match effect {
                Effect::Pure => (Pure, None, Stop::Never),
                Effect::Reads => (Removable, None, Stop::Never),
                Effect::Writes(alias) => (Fixed, Some(alias), Stop::Never),
            },
            Op::Atomic(..) | Op::Fence(_) | Op::Pause | Op::Unlock(_) => (Fixed, ANYTHING, Stop::Never),

            // Not pure, since a vector that is merged or moved might come to be live across a safepoint.
            Op::Broadcast | Op::VectorConstant | Op::Lanewise(_) | Op::Reduce(_) => (Removable, None, Stop::Never),
            Op::VectorLoad(_) => (Removable, None, Stop::Never),
            Op::VectorStore(access) => (Fixed, Some(access.alias), Stop::Never),

            // These run no Java code.
            Op::New { .. } | Op::NewArray { .. } => (Removable, None, Stop::Safepoint),
            Op::Poll => (Fixed, None, Stop::Safepoint),
            Op::Call(_) | Op::Runtime(_) | Op::Lock(_) => (Fixed, ANYTHING, Stop::Safepoint),

            Op::Guard(..) | Op::Trap(_) | Op::LoopEntry(_) | Op::Checkpoint => (Fixed, None, Stop::Exit),
            Op::KeepAlive | Op::Blackhole | Op::AdoptLock(_) | Op::CaughtException => (Fixed, None, Stop::Never),
            // No pass moves a store, so it need not claim any effect on memory.
            Op::ConstructorFence => (Fixed, None, Stop::Never),
            Op::Believe(..) => (Fixed, None, Stop::Never),
            Op::Goto | Op::If(_) | Op::Table(_) | Op::Catch | Op::Return | Op::Unwind => (Fixed, None, Stop::Never),
        };
        Effects { freedom, writes, stop }
    }

    pub fn is_pure(self) -> bool {
        self.effects().freedom == Freedom::Pure
    }

    pub fn writes(self) -> Option<Alias> {
        self.effects().writes
    }

    /// Whether a read of such memory may give something else after it than before.
    pub fn outdates(self, read: Alias) -> bool {
        // A thread that closes an arena has the VM deoptimise the others. It finds code that waits at a poll, but
        // not code that has called the VM.
        let misses_handshake = self.is_safepoint() && self != Op::Poll;
        self.writes().is_some_and(|written| written == read || written == Alias::Unknown)
            || misses_handshake && matches!(read, Alias::Field { is_arena_state: true, .. })
    }

    /// Later reads may have been merged into that one, so this must not move to a place after it.
    pub fn outdates_result_of(self, other: Op) -> bool {
        matches!(other, Op::Load(access) | Op::VectorLoad(access) if self.outdates(access.alias))
    }

    /// It might fault if a check was dropped for the sake of an integer's range that does not hold.
    pub fn may_rest_on_range(self) -> bool {
        match self {
            Op::Load(access) | Op::VectorLoad(access) => matches!(access.alias, Alias::Element(_) | Alias::Unknown),
            op => matches!(op, Op::Binary(Binary::Div | Binary::Rem)),
        }
    }

    /// The fence that keeps later accesses behind this one, were it a plain one.
    pub fn trailing_fence(self) -> Option<Fence> {
        match self {
            Op::Load(access) if access.order != MemoryOrder::Plain => Some(Fence::ACQUIRE),
            Op::Store(access, _) if access.order == MemoryOrder::Volatile => Some(Fence::FULL),
            _ => None,
        }
    }

    /// What it counts for in a limit on size or distance.
    pub fn weight(self) -> usize {
        match self {
            Op::ConstructorFence => 0,
            _ if self.trailing_fence().is_some() => 2,
            _ => 1,
        }
    }

    pub fn is_safepoint(self) -> bool {
        self.effects().stop == Stop::Safepoint
    }

    pub fn needs_state(self) -> bool {
        self.effects().stop != Stop::Never
    }
}

impl Graph {
    /// The object, constant or phi from which a class was read, perhaps by way of other classes.
    pub fn source_of_class(&self, mut class: Value) -> Value {
        while self[class].ty == Ty::Class && !self.is_constant(class) && self[class].op != Op::Phi {
            class = self[class].args[0];
        }
        class
    }

    /// It can go if nothing uses its result.
    pub fn is_removable(&self, value: Value) -> bool {
        let node = &self[value];
        let may_be_refused =
            matches!(node.op, Op::NewArray { .. }) && !self[node.args[1]].stamp.is_within(SURELY_FITTING_LENGTH);
        node.op.effects().freedom != Freedom::Fixed && !may_be_refused
    }
}
