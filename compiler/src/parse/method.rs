//! All that the parser reads of one method.

use std::ops::Range;
use std::sync::Arc;

use super::fields::value_key;
use crate::bytecode::{Analysis, Instruction, PoolRef};
use crate::facts::*;
use crate::ir::SpeculationSite;
use crate::job::{Options, Refusal, Request};

pub struct Method {
    pub info: Arc<MethodInfo>,
    pub holder: Arc<ClassInfo>,
    pub body: Arc<Body>,
    pub profile: Arc<Profile>,
    pub analysis: Analysis,
    pub site: SpeculationSite,
    /// Its states have all locals, and not only those that a bytecode may read.
    pub keeps_dead_locals: bool,
}

impl MethodInfo {
    pub(super) fn is_constructor(&self) -> bool {
        *self.name == *"<init>"
    }
}

impl Method {
    /// `None` if a fact is missing.
    pub fn root(facts: &FactReader, request: &Request, options: &Options) -> Result<Option<Self>, Refusal> {
        let Some(info) = facts.method(request.method, Need::Required) else { return Ok(None) };
        if info.code_size == 0 {
            return Err(Refusal::new("no_bytecode", "the method is native or abstract"));
        }
        let method = Self::read(facts, request, options, info, request.osr_bci, Need::Required)?;
        let Some(method) = method else { return Ok(None) };
        // The interpreter hands over its locals and monitors, and drops its stack.
        if request.osr_bci.is_some() && method.analysis.entry_stack_depth(&request.member_stack_effects)? != 0 {
            return Err(Refusal::new("osr_entry", "the loop keeps values on the operand stack"));
        }
        method.ask_for_links(facts, Need::Required);
        Ok(Some(method))
    }

    /// `None` if a fact is missing, or the method would be refused.
    pub fn callee(facts: &FactReader, request: &Request, options: &Options, info: Arc<MethodInfo>) -> Option<Self> {
        let Ok(Some(method)) = Self::read(facts, request, options, info, None, Need::Wanted) else { return None };
        if method.ask_for_links(facts, Need::Wanted) { Some(method) } else { None }
    }

    fn read(
        facts: &FactReader,
        request: &Request,
        options: &Options,
        info: Arc<MethodInfo>,
        osr_bci: Option<u32>,
        need: Need,
    ) -> Result<Option<Self>, Refusal> {
        // All three are asked for before any is missed, so that they take one round trip.
        let holder = facts.class(info.holder, need);
        let body = facts.body(info.id, need);
        let profile = facts.profile(info.id, need);
        let (Some(holder), Some(body), Some(profile)) = (holder, body, profile) else { return Ok(None) };
        // As that constructor returns, the interpreter reads the receiver, to see whether it has a finaliser.
        let keeps_dead_locals = request.keep_locals || holder.is("java/lang/Object") && info.is_constructor();
        let arguments = if keeps_dead_locals { Some(info.argument_kinds()) } else { None };
        let analysis = Analysis::new(&body.bytecode, osr_bci, arguments.as_deref(), options)?;
        let site = SpeculationSite::of_method(&holder.name, &info.name, &info.descriptor);
        Ok(Some(Self { info, holder, body, profile, analysis, site, keeps_dead_locals }))
    }

    /// Asks for the links of all bytecodes that the profile reached, since a miss in mid-parse would hide the rest.
    /// Returns whether all were there.
    fn ask_for_links(&self, facts: &FactReader, need: Need) -> bool {
        let map = &self.analysis.blocks;
        let mut reached = vec![false; map.blocks.len()];
        reached[map.order[0]] = true;
        let mut is_complete = true;
        for &block in &map.order {
            if !reached[block] {
                continue;
            }
            let instructions = &self.analysis.instructions[map.blocks[block].instructions.clone()];
            for pool_ref in instructions.iter().filter_map(|located| located.instruction.pool_ref()) {
                is_complete &= facts.link(self.key(pool_ref), need).is_some();
            }
            let last = &instructions[instructions.len() - 1];
            let is_choice = matches!(last.instruction, Instruction::If { .. } | Instruction::Switch(_));
            let counts = self.profile.at(last.bci).map_or(&[][..], |record| &record.counts);
            let next = if last.instruction.falls_through() { Some(self.bci_after(block)) } else { None };
            // The profile has its counts in this order.
            for (edge, bci) in last.instruction.targets().chain(next).enumerate() {
                let was_never_taken = is_choice && counts.get(edge) == Some(&0);
                if !was_never_taken {
                    reached[map.successor(block, bci)] = true;
                }
            }
        }
        is_complete
    }

    /// Asks for what these instructions cannot be parsed without.
    pub fn ask_for_operands(&self, facts: &FactReader, instructions: Range<usize>) {
        for located in &self.analysis.instructions[instructions] {
            let Some(pool_ref) = located.instruction.pool_ref() else { continue };
            match facts.link(self.key(pool_ref), Need::Required) {
                Some(Link::Class(class)) => _ = facts.class(class, Need::Required),
                Some(Link::Call(call)) => _ = facts.method(call.method, Need::Required),
                Some(Link::Field(field)) => ask_for_field(facts, &field),
                _ => {}
            }
        }
    }

    /// The declared class of each argument, the receiver first, where that is known.
    pub fn argument_classes(&self) -> impl Iterator<Item = Option<ClassId>> {
        let receiver = if self.info.flags.is_static() { None } else { Some(self.holder.id) };
        receiver.into_iter().map(Some).chain(self.body.parameter_classes.iter().copied())
    }

    pub fn key(&self, pool_ref: PoolRef) -> LinkKey {
        LinkKey { pool: self.body.pool, opcode: pool_ref.opcode, operand: pool_ref.operand }
    }

    pub fn first_instruction(&self, block: usize) -> usize {
        self.analysis.blocks.blocks[block].instructions.start
    }

    pub fn is_throw(&self, instruction: usize) -> bool {
        matches!(self.analysis.instructions[instruction].instruction, Instruction::Throw)
    }

    /// Where a block that falls through goes on.
    pub fn bci_after(&self, block: usize) -> u32 {
        self.analysis.instructions[self.analysis.blocks.blocks[block].instructions.end].bci
    }
}

fn ask_for_field(facts: &FactReader, field: &Field) {
    facts.class(field.holder, Need::Required);
    if field.flags.is_static() {
        facts.mirror(field.holder, Need::Required);
        let is_initialized = facts.initialized(field.holder, Need::Required) == Some(true);
        if is_initialized && (field.stable || field.flags.is_final()) {
            let base = ValueBase::Static(field.holder);
            facts.value(value_key(base, field), Need::Required);
        }
    }
}
