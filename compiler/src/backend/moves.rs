//! Puts moves that are meant to happen at once into an order in which none overwrites what a later one reads.

use smallvec::SmallVec;

use crate::code::Place;
use crate::ir::Ty;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer {
    pub to: Place,
    pub from: Place,
    pub ty: Ty,
}

pub type Transfers = SmallVec<[Transfer; 8]>;

/// A cycle is broken by putting one of its values aside in `scratch`, as a whole word.
pub fn in_order(mut pending: Transfers, scratch: Place) -> Transfers {
    let mut ordered = Transfers::new();
    while let Some(&first) = pending.first() {
        let is_read = |place: Place| pending.iter().any(|other| other.from == place);
        if let Some(ready) = pending.iter().position(|transfer| !is_read(transfer.to)) {
            ordered.push(pending.remove(ready));
            continue;
        }
        ordered.push(Transfer { to: scratch, from: first.to, ty: Ty::Long });
        for transfer in &mut pending {
            if transfer.from == first.to {
                transfer.from = scratch;
            }
        }
    }
    ordered
}

#[test]
fn every_shuffle_of_four_places_gives_each_its_value() {
    const SCRATCH: usize = 4;
    let index = |place| match place {
        Place::Register(number) => usize::from(number),
        Place::Stack(_) => unreachable!(),
    };
    for choice in 0..=255u8 {
        let sources = [0, 2, 4, 6].map(|shift| choice >> shift & 3);
        let moves = (0..4).zip(sources).filter(|(to, from)| to != from);
        let moves =
            moves.map(|(to, from)| Transfer { to: Place::Register(to), from: Place::Register(from), ty: Ty::Int });
        let mut values = [0, 1, 2, 3, 99];
        for transfer in in_order(moves.collect(), Place::Register(SCRATCH as u8)) {
            values[index(transfer.to)] = values[index(transfer.from)];
        }
        assert_eq!(values[..SCRATCH], sources);
    }
}
