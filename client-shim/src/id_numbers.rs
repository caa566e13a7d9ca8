//! Ids as messages have them: bare numbers, with 0 for none.

use jitserver_common::ids::Id;

use crate::failure::{Failure, Result};

pub trait FromMessage: Id {
    /// For a number from the server that has to name something.
    fn required(number: u32) -> Result<Self> {
        Self::from_number(number).ok_or_else(|| Failure::Malformed(format!("there never was a {} 0", Self::KIND)))
    }

    /// For a number in a `CheckedCode`.
    fn checked(number: u32) -> Self {
        Self::from_number(number).expect("the checks have asked about each id")
    }
}

impl<I: Id> FromMessage for I {}

pub fn number_or_zero(id: Option<impl Id>) -> u32 {
    id.map_or(0, Id::number)
}
