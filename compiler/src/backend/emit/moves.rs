//! Moves of several values at once.

use smallvec::SmallVec;

use super::Emitter;
use crate::backend::Isa;
use crate::backend::moves::{Scratch, Transfer, Transfers, in_order};
use crate::backend::regalloc::{Location, Move};
use crate::code::Place;
use crate::ir::{Ty, Value};

/// Where a value comes from, once the frame is laid out.
pub enum Source {
    Place(Place),
    Constant(Value),
}

#[derive(Clone, Copy)]
pub struct Delivery {
    pub to: Place,
    pub from: Location,
    pub ty: Ty,
}

impl<I: Isa> Emitter<'_, I> {
    pub fn source(&self, location: Location) -> Source {
        match location {
            Location::Constant(value) => Source::Constant(value),
            _ => Source::Place(self.frame.place(location).expect("it is no constant")),
        }
    }

    pub(super) fn shuffle_locations(&mut self, moves: &[Move]) {
        let mut deliveries = SmallVec::<[Delivery; 8]>::new();
        for &Move { to, from, ty } in moves {
            let to = self.frame.place(to).expect("nothing moves into a constant");
            deliveries.push(Delivery { to, from, ty });
        }
        self.shuffle(&deliveries);
    }

    /// Makes all moves as if at once. Constants come last, since their targets may still have to be read.
    pub fn shuffle(&mut self, deliveries: &[Delivery]) {
        let mut transfers = Transfers::new();
        for &Delivery { to, from, ty } in deliveries {
            if let Source::Place(from) = self.source(from)
                && from != to
            {
                transfers.push(Transfer { to, from, ty });
            }
        }
        let scratch = Scratch { word: Place::Register(I::SCRATCH.0), vector: Place::Register(I::VECTOR_SCRATCH.0) };
        for Transfer { to, from, ty } in in_order(transfers, scratch) {
            I::emit_move(self, to, from, ty);
        }
        for delivery in deliveries {
            if let Location::Constant(constant) = delivery.from {
                I::emit_constant(self, delivery.to, constant);
            }
        }
    }
}
