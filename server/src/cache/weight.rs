//! How many bytes a cache entry takes.

use jitserver_compiler::facts::{Bytecode, Fact, Link, Query};

use crate::model::{Answer, Encoded};

/// moka's own records for one entry.
const ENTRY_OVERHEAD: usize = 256;

/// A body counts in full against each session that holds it, since any one of them keeps it alive.
pub fn of_answer(answer: &Answer) -> u32 {
    let contents = match &answer.fact {
        Fact::Class(class) => size_of_val(&**class) + class.name.len() + size_of_val(&*class.supertypes),
        Fact::Method(method) => size_of_val(&**method) + method.name.len() + method.descriptor.len(),
        Fact::Body(body) => size_of_val(&**body) + size_of_val(&*body.parameter_classes) + bytecode(&body.bytecode),
        Fact::Fields(fields) => size_of_val(&**fields) + fields.iter().map(|field| field.name.len()).sum::<usize>(),
        Fact::Link(Link::Field(field)) => field.name.len(),
        _ => 0,
    };
    entry(size_of::<(Query, Answer)>() + contents + answer.encoded.as_ref().map_or(0, Encoded::size))
}

pub fn of_bytecode(body: &Bytecode) -> u32 {
    entry(bytecode(body))
}

fn bytecode(body: &Bytecode) -> usize {
    size_of_val(body) + body.code.len() + size_of_val(&*body.handlers)
}

fn entry(bytes: usize) -> u32 {
    (ENTRY_OVERHEAD + bytes).try_into().unwrap_or(u32::MAX)
}
