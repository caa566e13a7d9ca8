//! Moving values between registers and the frame, and making constants.

use smallvec::SmallVec;

use super::*;
use crate::backend::moves::{Transfer, in_order};
use crate::code::Place;

/// Where a move comes from.
pub enum Source {
    Place(Place),
    Constant(Value),
}

fn operand(place: Place) -> Operand {
    match place {
        Place::Register(number) => Register(number).into(),
        Place::Stack(offset) => at(RSP, offset as i32).into(),
    }
}

impl Emitter<'_> {
    pub fn source(&self, location: Location) -> Source {
        match location {
            Location::Constant(value) => Source::Constant(value),
            _ => Source::Place(self.frame.place(location).expect("it is no constant")),
        }
    }

    /// A constant that fits an instruction.
    pub fn immediate(&self, location: Location) -> Option<i32> {
        let Source::Constant(value) = self.source(location) else { return None };
        let bits = self.graph.bits(value)?;
        if self.graph[value].ty == Ty::Float { Some(bits as i32) } else { i32::try_from(bits).ok() }
    }

    /// An integer constant goes through the scratch register.
    pub fn operand(&mut self, location: Location) -> Operand {
        match self.source(location) {
            Source::Place(place) => operand(place),
            Source::Constant(value) if self.graph[value].ty.is_float() => {
                self.constant_data(self.graph.bits(value).unwrap_or_default())
            }
            Source::Constant(value) => {
                self.load_constant(SCRATCH, value);
                SCRATCH.into()
            }
        }
    }

    /// Leaves the flags alone.
    fn load_constant(&mut self, to: Register, value: Value) {
        match self.graph[value].op {
            Op::Object(object) => self.asm.load_object(to, object),
            Op::Symbol(symbol) => self.asm.load_immediate(to, self.vm.address_of(symbol) as i64),
            Op::Class(class) => self.asm.load_class(to, class),
            Op::Constant(0) if to.is_vector() => self.asm.clear_vector(to),
            Op::Constant(bits) if to.is_vector() => {
                let data = self.constant_data(bits);
                self.asm.load(Size::of(self.graph[value].ty), to, data);
            }
            Op::Constant(bits) if self.graph[value].ty == Ty::Int => self.asm.load_immediate(to, (bits as u32).into()),
            Op::Constant(bits) => self.asm.load_immediate(to, bits),
            op => unreachable!("{op:?} is no constant"),
        }
    }

    /// Leaves the flags alone.
    pub fn load_location(&mut self, to: Register, from: Location, ty: Ty) {
        match self.source(from) {
            Source::Place(place) => self.asm.mov(Size::of(ty), to, operand(place)),
            Source::Constant(value) => self.load_constant(to, value),
        }
    }

    /// Uses the scratch register.
    pub fn store_location(&mut self, size: Size, to: Memory, from: Location) {
        if let Some(immediate) = self.immediate(from) {
            return self.asm.store_immediate(size, to, immediate);
        }
        let register = self.in_register(from, if size == Qword { Ty::Long } else { Ty::Int });
        self.asm.store(size, to, register);
    }

    /// Its own register, or else the scratch register.
    pub fn in_register(&mut self, location: Location, ty: Ty) -> Register {
        let register = if let Location::Register(own) = location { own } else { SCRATCH };
        self.load_location(register, location, ty);
        register
    }

    pub fn shuffle_locations(&mut self, moves: &[Move]) {
        let place = |location| match self.source(location) {
            Source::Place(place) => place,
            Source::Constant(_) => unreachable!("nothing moves into a constant"),
        };
        self.shuffle(moves.iter().map(|one| (place(one.to), one.from, one.ty)).collect());
    }

    /// Makes all moves as if at once. A cycle goes through r10, and a move within the frame through xmm15.
    pub fn shuffle(&mut self, moves: SmallVec<[(Place, Location, Ty); 8]>) {
        let mut transfers = SmallVec::new();
        for &(to, from, ty) in &moves {
            if let Source::Place(from) = self.source(from)
                && from != to
            {
                transfers.push(Transfer { to, from, ty });
            }
        }
        for Transfer { to, from, ty } in in_order(transfers, Place::Register(SCRATCH.0)) {
            self.move_between(to, from, Size::of(ty));
        }
        for (to, from, ty) in moves.into_iter().filter(|one| matches!(one.1, Location::Constant(_))) {
            match operand(to) {
                Operand::Memory(slot) => self.store_location(Size::of(ty), slot, from),
                Operand::Register(to) if !to.is_vector() && self.immediate(from) == Some(0) => self.asm.clear(to),
                Operand::Register(to) => self.load_location(to, from, ty),
                Operand::Data(_) => unreachable!("a place is no data"),
            }
        }
    }

    fn move_between(&mut self, to: Place, from: Place, size: Size) {
        match (to, from) {
            (Place::Register(to), _) => self.asm.load(size, Register(to), operand(from)),
            (Place::Stack(to), Place::Register(from)) => self.asm.store(size, at(RSP, to as i32), Register(from)),
            (Place::Stack(to), Place::Stack(_)) => {
                self.asm.load(size, VECTOR_SCRATCH, operand(from));
                self.asm.store(size, at(RSP, to as i32), VECTOR_SCRATCH);
            }
        }
    }
}
