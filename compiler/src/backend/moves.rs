//! Puts moves that are meant to happen at once into an order in which none overwrites what a later one reads.

use smallvec::SmallVec;

use crate::code::Place;
use crate::ir::Ty;

const WORD_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer {
    pub to: Place,
    pub from: Place,
    pub ty: Ty,
}

pub type Transfers = SmallVec<[Transfer; 8]>;

/// The registers in which a value is put aside to break a cycle. That cycle is finished before the next is broken.
#[derive(Clone, Copy)]
pub struct Scratch {
    /// For any scalar, as a whole word.
    pub word: Place,
    /// The code for a move within the frame may use it too.
    pub vector: Place,
}

pub fn in_order(mut pending: Transfers, scratch: Scratch) -> Transfers {
    let mut ordered = Transfers::new();
    while let Some(&first) = pending.first() {
        let reader_of = |place: Place| pending.iter().position(|other| other.from == place);
        if let Some(ready) = pending.iter().position(|transfer| reader_of(transfer.to).is_none()) {
            let is_vector_aside = reader_of(scratch.vector).is_some();
            match pending.remove(ready) {
                Transfer { to: Place::Stack(to), from: Place::Stack(from), ty } if is_vector_aside => {
                    copy_by_words(&mut ordered, to, from, ty, scratch.word);
                }
                transfer => ordered.push(transfer),
            }
            continue;
        }
        // Only cycles are left, so each place has one reader.
        let reader = reader_of(first.to).expect("the move is not ready");
        let aside = match pending[reader].ty {
            ty @ Ty::Vector(_) => Transfer { to: scratch.vector, from: first.to, ty },
            _ => Transfer { to: scratch.word, from: first.to, ty: Ty::Long },
        };
        pending[reader].from = aside.to;
        ordered.push(aside);
    }
    ordered
}

fn copy_by_words(ordered: &mut Transfers, to: u32, from: u32, ty: Ty, through: Place) {
    for offset in (0..ty.bits() / u8::BITS).step_by(WORD_BYTES) {
        ordered.push(Transfer { to: through, from: Place::Stack(from + offset), ty: Ty::Long });
        ordered.push(Transfer { to: Place::Stack(to + offset), from: through, ty: Ty::Long });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::ir::VectorType;

    const SCRATCH: Scratch = Scratch { word: Place::Register(10), vector: Place::Register(11) };
    const VECTOR: Ty = Ty::Vector(VectorType::I64x2);
    /// A register can hold either type. The first two slots are for vectors, and the others for scalars.
    const PLACES: [Place; 6] =
        [Place::Register(0), Place::Register(1), Place::Stack(0), Place::Stack(16), Place::Stack(32), Place::Stack(40)];

    /// A word of a register or of the frame.
    type Word = (Place, u32);

    fn words(place: Place, ty: Ty) -> Vec<Word> {
        let word = |index: u32| match place {
            Place::Register(_) => (place, index),
            Place::Stack(offset) => (Place::Stack(offset + 8 * index), 0),
        };
        (0..ty.bits() / 64).map(word).collect()
    }

    fn fits(place: Place, ty: Ty) -> bool {
        match place {
            Place::Register(_) => true,
            Place::Stack(offset) => (offset < 32) == (ty == VECTOR),
        }
    }

    fn check(transfers: Transfers) {
        // Where the content of each word was at first. It is `None` if the word is spoilt.
        let mut origins: HashMap<Word, Option<Word>> = HashMap::new();
        for Transfer { to, from, ty } in in_order(transfers.clone(), SCRATCH) {
            if let (Place::Stack(_), Place::Stack(_)) = (to, from) {
                origins.extend(words(SCRATCH.vector, VECTOR).into_iter().map(|word| (word, None)));
            }
            for (to, from) in words(to, ty).into_iter().zip(words(from, ty)) {
                origins.insert(to, origins.get(&from).copied().unwrap_or(Some(from)));
            }
        }
        for &Transfer { to, from, ty } in &transfers {
            for (to, from) in words(to, ty).into_iter().zip(words(from, ty)) {
                assert_eq!(origins[&to], Some(from), "{transfers:?}");
            }
        }
    }

    #[test]
    fn every_shuffle_of_registers_and_slots_gives_each_its_value() {
        for in_registers in [[Ty::Double; 2], [Ty::Double, VECTOR], [VECTOR; 2]] {
            let types = [in_registers, [VECTOR; 2], [Ty::Double; 2]].concat();
            for mut choice in 0..PLACES.len().pow(PLACES.len() as u32) {
                let mut transfers = Transfers::new();
                for to in PLACES {
                    let source = choice % PLACES.len();
                    choice /= PLACES.len();
                    if to != PLACES[source] {
                        transfers.push(Transfer { to, from: PLACES[source], ty: types[source] });
                    }
                }
                if transfers.iter().all(|transfer| fits(transfer.to, transfer.ty)) {
                    check(transfers);
                }
            }
        }
    }
}
