//! Moving values between registers and the frame, and making constants.

use super::*;
use crate::backend::emit::Source;
use crate::code::{Place, VmAddress};

pub(super) fn in_frame(offset: u32) -> Memory {
    at(RSP, offset as i32)
}

fn operand(place: Place) -> Operand {
    match place {
        Place::Register(number) => Register(number).into(),
        Place::Stack(offset) => in_frame(offset).into(),
    }
}

impl Emitter<'_> {
    /// A constant that fits an instruction.
    pub(super) fn immediate(&self, location: Location) -> Option<i32> {
        let Location::Constant(value) = location else { return None };
        let bits = self.graph.bits(value)?;
        if self.graph[value].ty == Ty::Float { Some(bits as i32) } else { i32::try_from(bits).ok() }
    }

    /// A constant that is no float goes through the scratch register.
    pub(super) fn operand(&mut self, location: Location) -> Operand {
        let value = match self.source(location) {
            Source::Place(place) => return operand(place),
            Source::Constant(value) => value,
        };
        if let Some(bits) = self.graph.bits(value)
            && self.graph[value].ty.is_float()
        {
            return Operand::Data(self.add_word(bits));
        }
        self.load_constant(SCRATCH, value);
        SCRATCH.into()
    }

    /// Leaves the flags alone.
    fn load_constant(&mut self, to: Register, value: Value) {
        let ty = self.graph[value].ty;
        match self.graph[value].op {
            Op::Object(object) if ty == Ty::Narrow => self.asm.load_narrow_object(to, object),
            Op::Object(object) => self.asm.load_object(to, object),
            Op::Class(class) => self.asm.load_class(to, class),
            Op::Symbol(symbol) => self.asm.load_address(to, VmAddress::Of(symbol)),
            Op::Constant(0) if to.is_vector() => self.asm.clear_vector(to),
            Op::Constant(bits) if to.is_vector() => {
                let data = self.add_word(bits);
                self.asm.load(Size::of(ty), to, Operand::Data(data));
            }
            Op::Constant(bits) if ty == Ty::Int => self.asm.load_immediate(to, (bits as u32).into()),
            Op::Constant(bits) => self.asm.load_immediate(to, bits),
            op => unreachable!("{op:?} is no constant"),
        }
    }

    /// Leaves the flags alone.
    pub(super) fn load_location(&mut self, to: Register, from: Location, ty: Ty) {
        match self.source(from) {
            Source::Place(place) => self.asm.mov(Size::of(ty), to, operand(place)),
            Source::Constant(value) => self.load_constant(to, value),
        }
    }

    /// Uses the scratch register.
    pub(in crate::isa::x86) fn store_location(&mut self, size: Size, to: Memory, from: Location) {
        if let Some(immediate) = self.immediate(from) {
            return self.asm.store_immediate(size, to, immediate);
        }
        let register = self.in_register(from, if size == Qword { Ty::Long } else { Ty::Int });
        self.asm.store(size, to, register);
    }

    /// Its own register, or else the scratch register.
    pub(super) fn in_register(&mut self, location: Location, ty: Ty) -> Register {
        if let Location::Register(own) = location {
            return own;
        }
        self.load_location(SCRATCH, location, ty);
        SCRATCH
    }

    /// May change the flags, and uses the scratch register.
    pub(in crate::isa::x86) fn put_constant(&mut self, to: Place, constant: Value) {
        let from = Location::Constant(constant);
        match to {
            Place::Stack(offset) => self.store_location(Size::of(self.graph[constant].ty), in_frame(offset), from),
            Place::Register(number) if !Register(number).is_vector() && self.immediate(from) == Some(0) => {
                self.asm.clear(Register(number))
            }
            Place::Register(number) => self.load_constant(Register(number), constant),
        }
    }

    /// A move within the frame goes through the scratch vector register.
    pub(in crate::isa::x86) fn move_between(&mut self, to: Place, from: Place, ty: Ty) {
        if let Ty::Vector(vector) = ty {
            return self.move_vector(to, from, vector);
        }
        let size = Size::of(ty);
        match (to, from) {
            (Place::Register(to), _) => self.asm.load(size, Register(to), operand(from)),
            (Place::Stack(to), Place::Register(from)) => self.asm.store(size, in_frame(to), Register(from)),
            (Place::Stack(to), Place::Stack(from)) => {
                self.asm.load(size, VECTOR_SCRATCH, in_frame(from));
                self.asm.store(size, in_frame(to), VECTOR_SCRATCH);
            }
        }
    }
}
