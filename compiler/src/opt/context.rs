//! What the passes of one compilation share.

use crate::facts::FactReader;
use crate::ir::SpeculationLog;
use crate::job::{Options, Request};
use crate::target::Target;

pub struct Context<'a> {
    pub facts: &'a FactReader<'a>,
    pub target: &'a Target,
    pub request: &'a Request,
    pub options: &'a Options,
    pub speculations: &'a SpeculationLog,
}
