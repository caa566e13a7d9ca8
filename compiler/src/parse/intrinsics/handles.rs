//! Calls through method handles. With a constant handle the target is inlined; otherwise the call stays as it is,
//! because the VM takes a call's target and argument types from its bytecode.

use super::{Expansion, Invocation, Parser};
use crate::facts::{MethodInfo, Need};
use crate::ir::*;

/// Which method runs, given the one that a handle or a member name has.
#[derive(Clone, Copy)]
pub enum Binding {
    Exact,
    ByReceiver,
}

/// The counts that it would keep are not used.
pub fn profile_boolean(_: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [result, _counts] = call.args();
    Some(Expansion::Value(result))
}

pub fn is_compile_constant(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [object] = call.args();
    let is_constant = parser.build.graph.is_constant(object);
    Some(Expansion::Value(parser.build.int(is_constant.into())))
}

/// The handle is the receiver, and the target takes it too.
pub fn invoke_basic(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let args = call.args;
    let &handle = args.first()?;
    expand_target(parser, call, handle, args, Binding::Exact)
}

/// A member name follows the target's arguments.
pub fn link_to(parser: &mut Parser, call: &mut Invocation, binding: Binding) -> Option<Expansion> {
    let (&member, args) = call.args.split_last()?;
    expand_target(parser, call, member, args, binding)
}

fn expand_target(
    parser: &mut Parser,
    call: &mut Invocation,
    handle_or_member: Value,
    args: &[Value],
    binding: Binding,
) -> Option<Expansion> {
    let object = parser.build.graph.object(handle_or_member)?;
    let target = parser.facts.object(object, Need::Wanted)?.target_method?;
    let target = parser.facts.method(target, Need::Wanted)?;
    if !takes(parser, &target, args) || Ty::of(target.return_kind()) != Ty::of(call.method.return_kind()) {
        return None;
    }
    if !target.flags.is_static() {
        let trap = parser.speculate(SpeculationKind::NotNull, Reason::NullCheck)?;
        parser.guard_not_null(args[0], trap);
    }
    let selected = match binding {
        Binding::Exact => target.id,
        Binding::ByReceiver => parser.only_target(&target, target.holder, args[0])?,
    };
    if parser.expand(call.site, selected, args) { Some(Expansion::Finished) } else { None }
}

fn takes(parser: &Parser, method: &MethodInfo, args: &[Value]) -> bool {
    let expected = method.argument_kinds().into_iter().map(Ty::of);
    let given = args.iter().map(|&argument| parser.build.ty(argument));
    expected.eq(given)
}
