//! A loop over arrays that works on several elements at a time.

use super::{Binary, Ty, Unary};
use crate::facts::Kind;

/// The body of an [`super::Op::Vector`]. That node's arguments are a count of elements, which is a positive multiple of
/// the lanes, then an address for each stream, then the invariants. Its result is that of the reduction.
#[derive(Clone, Debug)]
pub struct VectorLoop {
    /// The base-2 logarithm of a lane's bytes.
    pub scale: u8,
    pub lanes: u32,
    pub streams: usize,
    /// Invariants come first. An operand is the index of an earlier step.
    pub steps: Vec<Lanewise>,
    pub reduction: Option<Reduction>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lanewise {
    /// This argument of the node, in each lane.
    Invariant(usize),
    /// Elements that are narrower than a lane are extended.
    Load(Kind, usize),
    Store {
        stream: usize,
        value: usize,
    },
    /// With the type of the result.
    Unary(Unary, Ty, usize),
    Combine(Combination, usize, usize),
    Shift(Binary, usize, u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combination {
    Integer(Binary),
    Float(Binary),
    Minimum,
    Maximum,
}

/// `result = result * factor (combination) value`, for each element in turn.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    pub combination: Combination,
    /// Other than 1 only for a sum of ints.
    pub factor: i32,
    pub value: usize,
    /// The argument of the node that the result starts from.
    pub start: usize,
}

impl Lanewise {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        match self {
            Self::Invariant(_) | Self::Load(..) => [None, None],
            Self::Store { value: a, .. } | Self::Unary(_, _, a) | Self::Shift(_, a, _) => [Some(a), None],
            Self::Combine(_, a, b) => [Some(a), Some(b)],
        }
        .into_iter()
        .flatten()
    }
}

impl VectorLoop {
    /// For each step the number of its register, and then how many there are. A result never shares one with an operand.
    pub fn registers(&self) -> (Vec<usize>, usize) {
        let mut last_use: Vec<usize> = (0..self.steps.len()).collect();
        for (index, step) in self.steps.iter().enumerate() {
            step.operands().for_each(|operand| last_use[operand] = index);
        }
        self.reduction.iter().for_each(|reduction| last_use[reduction.value] = usize::MAX);
        let mut busy_until: Vec<usize> = vec![usize::MAX; if self.reduction.is_some() { 2 } else { 0 }];
        let assign = |(index, step): (usize, &Lanewise)| {
            let until = if matches!(step, Lanewise::Invariant(_)) { usize::MAX } else { last_use[index] };
            let free = busy_until.iter().position(|&busy| busy < index).unwrap_or(busy_until.len());
            if !matches!(step, Lanewise::Store { .. }) {
                busy_until.resize(busy_until.len().max(free + 1), 0);
                busy_until[free] = until;
            }
            free
        };
        (self.steps.iter().enumerate().map(assign).collect(), busy_until.len())
    }
}
