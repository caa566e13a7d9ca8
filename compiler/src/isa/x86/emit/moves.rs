//! Moving values between registers and the frame, and making constants.

use smallvec::SmallVec;

use super::*;
use crate::code::Place;

/// Where a move comes from: a place, or a constant.
type Source = Result<Place, Value>;

fn operand(place: Place) -> Operand {
    match place {
        Place::Register(number) => Register(number).into(),
        Place::Stack(offset) => at(RSP, offset as i32).into(),
    }
}

impl Emitter<'_> {
    pub fn source(&self, location: Location) -> Source {
        match location {
            Location::Register(register) => Ok(Place::Register(register.0)),
            Location::Slot(value) => {
                let slot =
                    self.input.allocation.slots[value.index()].expect("a value outside the registers has a slot");
                Ok(Place::Stack(self.frame.slot_offset(slot)))
            }
            Location::Constant(value) => Err(value),
        }
    }

    /// A constant that fits an instruction.
    pub fn immediate(&self, location: Location) -> Option<i32> {
        let value = self.source(location).err()?;
        let bits = self.graph.bits(value).filter(|&bits| self.graph[value].ty != Ty::Ref || bits == 0)?;
        if self.graph[value].ty == Ty::Float { Some(bits as i32) } else { i32::try_from(bits).ok() }
    }

    /// An integer constant goes through the scratch register.
    pub fn operand(&mut self, location: Location) -> Operand {
        match self.source(location) {
            Ok(place) => operand(place),
            Err(value) if self.graph[value].ty.is_float() => {
                self.constant_data(self.graph.bits(value).unwrap_or_default())
            }
            Err(value) => {
                self.load_constant(SCRATCH, value);
                SCRATCH.into()
            }
        }
    }

    /// Leaves the flags alone.
    fn load_constant(&mut self, to: Register, value: Value) {
        match (self.graph[value].op, self.graph.object(value)) {
            (_, Some(object)) => self.asm.load_object(to, object),
            (Op::Class(class), _) => self.asm.load_class(to, class),
            (Op::Constant(0), _) if to.is_vector() => self.asm.clear_vector(to),
            (Op::Constant(bits), _) if to.is_vector() => {
                let data = self.constant_data(bits);
                self.asm.load(Size::of(self.graph[value].ty), to, data);
            }
            (Op::Constant(bits), _) if self.graph[value].ty == Ty::Int => {
                self.asm.load_immediate(to, (bits as u32).into())
            }
            (Op::Constant(bits), _) => self.asm.load_immediate(to, bits),
            (op, _) => unreachable!("{op:?} is no constant"),
        }
    }

    /// Leaves the flags alone.
    pub fn load_location(&mut self, to: Register, from: Location, ty: Ty) {
        match self.source(from) {
            Ok(place) => self.asm.mov(Size::of(ty), to, operand(place)),
            Err(value) => self.load_constant(to, value),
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
        let place = |location| self.source(location).expect("nothing moves into a constant");
        self.shuffle(moves.iter().map(|one| (place(one.to), one.from, one.ty)).collect());
    }

    /// Makes all moves as if at once. A cycle goes through r10, and a move within the frame through xmm15.
    pub fn shuffle(&mut self, moves: SmallVec<[(Place, Location, Ty); 8]>) {
        let mut pending: SmallVec<[(Place, Place, Ty); 8]> = SmallVec::new();
        pending.extend(
            moves
                .iter()
                .filter_map(|&(to, from, ty)| Some((to, self.source(from).ok().filter(|&from| from != to)?, ty))),
        );
        while let Some(&(blocked, ..)) = pending.first() {
            if let Some(ready) = pending.iter().position(|one| pending.iter().all(|other| other.1 != one.0)) {
                let (to, from, ty) = pending.remove(ready);
                self.move_between(to, from, Size::of(ty));
            } else {
                let scratch = Place::Register(SCRATCH.0);
                self.move_between(scratch, blocked, Qword);
                pending.iter_mut().filter(|one| one.1 == blocked).for_each(|one| one.1 = scratch);
            }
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
