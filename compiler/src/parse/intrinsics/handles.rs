//! Calls through method handles. With a constant handle the target is inlined; otherwise the call stays as it is,
//! because the VM takes a call's target and argument types from its bytecode.

use super::{CallSite, Expansion, Parser};
use crate::facts::{MethodInfo, Need};
use crate::ir::*;

impl Parser<'_> {
    pub(super) fn handle_intrinsic(
        &mut self,
        site: &mut CallSite,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let (&last, before_last) = args.split_last()?;
        let (constant, args) = match &*method.name {
            "profileBoolean" => return Some(Expansion::Value(args[0])),
            "isCompileConstant" => {
                return Some(Expansion::Value(self.build.int(self.build.graph.is_constant(last).into())));
            }
            "invokeBasic" => (args[0], args),
            "linkToStatic" | "linkToSpecial" | "linkToVirtual" | "linkToInterface" => (last, before_last),
            _ => return None,
        };
        let target = self.facts.object(self.build.graph.object(constant)?, Need::Wanted)?.target_method?;
        let target = self.facts.method(target, Need::Wanted)?;
        let takes_these =
            target.argument_kinds().into_iter().map(Ty::of).eq(args.iter().map(|&arg| self.build.ty(arg)));
        if !takes_these || Ty::of(target.return_kind()) != Ty::of(method.return_kind()) {
            return None;
        }
        if !target.flags.is_static() {
            self.guard_not_null(args[0], self.speculate(SpeculationKind::NotNull, Reason::NullCheck)?);
        }
        let selected = match &*method.name {
            "linkToVirtual" | "linkToInterface" => self.only_target(&target, target.holder, args[0])?,
            _ => target.id,
        };
        self.expand(site, selected, args).then_some(Expansion::Finished)
    }
}
