//! All that the parser reads of one method.

use std::ops::Range;
use std::sync::Arc;

use super::fields::value_key;
use crate::bytecode::{Analysis, Instruction, Symbol};
use crate::facts::*;
use crate::ir::Site;
use crate::{Refusal, Request};

pub struct Method {
    pub info: Arc<MethodInfo>,
    pub holder: Arc<ClassInfo>,
    pub body: Arc<Body>,
    pub profile: Arc<Profile>,
    pub analysis: Analysis,
    pub site: Site,
    /// Its states have all locals, and not only those that a bytecode may read.
    pub keeps_dead_locals: bool,
}

impl Method {
    pub fn root(oracle: &Oracle, request: &Request) -> Result<Option<Self>, Refusal> {
        let Some(info) = oracle.method(request.method, Urgency::Required) else { return Ok(None) };
        if info.code_size == 0 {
            return Err(Refusal::new("no_bytecode", "the method is native or abstract"));
        }
        let method = Self::read(oracle, request, info, request.osr_bci, Urgency::Required)?;
        let Some(method) = method else { return Ok(None) };
        // The interpreter hands over its locals and monitors, and drops its stack.
        if request.osr_bci.is_some() && method.analysis.entry_stack_depth(&request.member_stack_effects)? != 0 {
            return Err(Refusal::new("osr_entry", "the loop keeps values on the operand stack"));
        }
        method.has_links(oracle, Urgency::Required);
        Ok(Some(method))
    }

    pub fn callee(oracle: &Oracle, request: &Request, info: Arc<MethodInfo>) -> Option<Self> {
        let method = Self::read(oracle, request, info, None, Urgency::Wanted).ok()??;
        method.has_links(oracle, Urgency::Wanted).then_some(method)
    }

    fn read(
        oracle: &Oracle,
        request: &Request,
        info: Arc<MethodInfo>,
        osr_bci: Option<u32>,
        urgency: Urgency,
    ) -> Result<Option<Self>, Refusal> {
        let facts =
            (oracle.class(info.holder, urgency), oracle.body(info.id, urgency), oracle.profile(info.id, urgency));
        let (Some(holder), Some(body), Some(profile)) = facts else { return Ok(None) };
        // As that constructor returns, the interpreter reads the receiver, to see whether it has a finaliser.
        let keeps_dead_locals = request.keep_locals || holder.is("java/lang/Object") && *info.name == *"<init>";
        let arguments = keeps_dead_locals.then(|| info.argument_kinds());
        let analysis = Analysis::new(&body.bytecode, osr_bci, arguments.as_deref())?;
        let site = Site::of_method(&holder.name, &info.name, &info.descriptor);
        Ok(Some(Self { info, holder, body, profile, analysis, site, keeps_dead_locals }))
    }

    /// Asks for the links of all bytecodes that the profile reached, since a miss in mid-parse would hide the rest.
    fn has_links(&self, oracle: &Oracle, urgency: Urgency) -> bool {
        let map = &self.analysis.blocks;
        let mut reached = vec![false; map.blocks.len()];
        reached[map.order[0]] = true;
        let mut complete = true;
        for &index in &map.order {
            if !reached[index] {
                continue;
            }
            let instructions = &self.analysis.instructions[map.blocks[index].instructions.clone()];
            for symbol in instructions.iter().filter_map(|located| located.instruction.symbol()) {
                complete &= oracle.link(self.key(symbol), urgency).is_some();
            }
            let last = &instructions[instructions.len() - 1];
            let counts = self.profile.at(last.bci).map_or(&[][..], |record| &record.counts);
            let next = last.instruction.falls_through().then(|| self.bci_after(index));
            for (edge, bci) in last.instruction.targets().chain(next).enumerate() {
                let is_choice = matches!(last.instruction, Instruction::If { .. } | Instruction::Switch(_));
                reached[map.successor(index, bci)] |= !is_choice || counts.get(edge) != Some(&0);
            }
        }
        complete
    }

    /// Asks for what these instructions cannot be parsed without.
    pub fn ask_for_operands(&self, oracle: &Oracle, instructions: Range<usize>) {
        let symbols = self.analysis.instructions[instructions].iter().filter_map(|it| it.instruction.symbol());
        for link in symbols.filter_map(|symbol| oracle.link(self.key(symbol), Urgency::Required)) {
            match link {
                Link::Class(class) => _ = oracle.class(class, Urgency::Required),
                Link::Call(call) => _ = oracle.method(call.method, Urgency::Required),
                Link::Field(field) => ask_for_field(oracle, &field),
                _ => {}
            }
        }
    }

    pub fn key(&self, symbol: Symbol) -> LinkKey {
        LinkKey { pool: self.body.pool, opcode: symbol.opcode, operand: symbol.operand }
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

fn ask_for_field(oracle: &Oracle, field: &Field) {
    oracle.class(field.holder, Urgency::Required);
    if field.flags.is_static() {
        oracle.mirror(field.holder, Urgency::Required);
        let is_initialized = oracle.initialized(field.holder, Urgency::Required) == Some(true);
        if is_initialized && (field.stable || field.flags.is_final()) {
            let base = ValueBase::Static(field.holder);
            oracle.value(value_key(base, field), Urgency::Required);
        }
    }
}
