//! Checks every id, index and offset in code from the server.
//!
//! HotSpot follows pointers and decodes instructions without looking, so a fault here would crash the JVM at
//! installation, or much later in a collection or a deoptimisation.

mod states;

use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::site::Site;
use jitserver_proto::v1::{Code, ForeignCall, Kind, Mark, VmDescription, foreign_call, patch};

use crate::failure::require;
pub use crate::failure::{Failure, Result};
use crate::isa::{STACK_ALIGNMENT, instructions};

/// What the checks ask of a JVM. Each question about an id fails unless that is in use.
pub trait Inspector {
    fn description(&self) -> &VmDescription;
    /// The greatest that debug information can name.
    fn max_stack_offset(&self) -> u32;
    fn has_mark(&self, mark: Mark) -> bool;
    /// For one of the VM's routines, whether it is in the code cache.
    fn is_near(&self, address: u64) -> Option<bool>;
    fn method(&mut self, id: u32) -> Result<MethodShape>;
    /// These two are for ids that have been asked about.
    fn label(&self, method: u32) -> String;
    fn class_name(&self, class: u32) -> String;
    fn class(&mut self, id: u32) -> Result<()>;
    fn object(&mut self, id: u32) -> Result<()>;
    fn assumption(&mut self, assumption: Assumption) -> Result<()>;
    /// The kinds of an instance's fields, or of that many elements.
    fn contents(&mut self, class: u32, length: usize) -> Result<Vec<Kind>>;
}

#[derive(Clone, Copy)]
pub struct MethodShape {
    pub code_size: u32,
    pub max_locals: u32,
    pub max_stack: u32,
    pub is_static: bool,
}

/// An entry of `DebugInfo.references`.
#[derive(Clone, Copy)]
pub struct OopLocation {
    pub position: u32,
    pub on_stack: bool,
    narrow: bool,
}

impl From<u32> for OopLocation {
    fn from(entry: u32) -> Self {
        Self { position: entry >> 2, on_stack: entry & 2 != 0, narrow: entry & 1 != 0 }
    }
}

impl OopLocation {
    pub fn size(self) -> u32 {
        if self.narrow { 4 } else { 8 }
    }
}

struct Checker<'a, Vm> {
    vm: &'a mut Vm,
    code: &'a Code,
    /// How many the code may call, or none if it is a stub itself.
    stubs: Option<usize>,
    /// The frame and the arguments above it.
    stack_bytes: u32,
    /// By frame.
    lacks_locals: Vec<bool>,
}

pub fn method(vm: &mut impl Inspector, root: u32, is_osr: bool, code: &Code, stubs: usize) -> Result<()> {
    let mut checker = Checker::new(vm, code, Some(stubs))?;
    for &id in &code.methods {
        checker.vm.method(id)?;
    }
    require!(code.methods.first() == Some(&root), "the first of its methods is not the one requested");
    let root = checker.vm.method(root)?;
    checker.stack_bytes += 8 * root.max_locals;
    checker.frame_slot(code.deopt_rescue_offset)?;
    checker.tables()?;
    for assumption in &code.assumptions {
        let unknown = || Failure::Malformed("an assumption is of an unknown kind".into());
        checker.vm.assumption(assumption.assumption.ok_or_else(unknown)?)?;
    }
    let marks = checker.sites()?;
    let entry = if is_osr { Mark::OsrEntry } else { Mark::VerifiedEntry };
    let needed = [
        (entry, true),
        (Mark::UnverifiedEntry, !is_osr && !root.is_static),
        (Mark::EntryBarrierPatch, vm.description().thread.is_some_and(|thread| thread.entry_guard != 0)),
        (Mark::DeoptHandlerEntry, !code.frames.is_empty()),
        (Mark::ExceptionHandlerEntry, code.sites.iter().any(|site| matches!(site.site, Some(Site::JavaCall(_))))),
    ];
    for (mark, is_needed) in needed {
        require!(!is_needed || marks.contains(&mark), "it has no {}", mark.as_str_name());
    }
    Ok(())
}

pub fn stub(vm: &mut impl Inspector, code: &Code) -> Result<()> {
    Checker::new(vm, code, None)?.sites().map(drop)
}

/// HotSpot's stream counts many things in 16 bits.
fn countable(count: usize, what: &str) -> Result<()> {
    if count > usize::from(u16::MAX) { Err(Failure::TooLarge(format!("it has {count} {what}"))) } else { Ok(()) }
}

impl<'a, Vm: Inspector> Checker<'a, Vm> {
    fn new(vm: &'a mut Vm, code: &'a Code, stubs: Option<usize>) -> Result<Self> {
        let size = code.frame_size;
        require!(!code.machine_code.is_empty(), "it has no machine code");
        require!(size.is_multiple_of(STACK_ALIGNMENT) && (stubs.is_none() || size > 0), "its frame has {size} bytes");
        if size > vm.max_stack_offset() {
            return Err(Failure::TooLarge(format!("its frame has {size} bytes")));
        }
        countable(code.sites.len(), "sites")?;
        countable(code.methods.len(), "methods")?;
        countable(code.assumptions.len(), "assumptions")?;
        Ok(Self { vm, code, stubs, stack_bytes: size, lacks_locals: Vec::new() })
    }

    fn code_at(&self, pc: u32) -> Result<&'a [u8]> {
        require!((pc as usize) < self.code.machine_code.len(), "{pc} is beyond the code");
        Ok(&self.code.machine_code[pc as usize..])
    }

    /// Returns the marks.
    fn sites(&mut self) -> Result<Vec<Mark>> {
        let (mut marks, mut last_pc, mut last_state) = (Vec::new(), 0, None);
        for site in &self.code.sites {
            let at = |failure| match failure {
                Failure::Malformed(reason) => Failure::Malformed(format!("at {}: {reason}", site.pc)),
                other => other,
            };
            let state = self.site(site.pc, site.site.as_ref(), &mut marks).map_err(at)?;
            require!(site.pc >= last_pc, "the site at {} follows one at {last_pc}", site.pc);
            require!(
                state.is_none() || state > last_state,
                "the state of the site at {} is not after the last",
                site.pc
            );
            (last_pc, last_state) = (site.pc, state.or(last_state));
        }
        Ok(marks)
    }

    /// Returns the pc that its state belongs to.
    fn site(&mut self, pc: u32, site: Option<&Site>, marks: &mut Vec<Mark>) -> Result<Option<u32>> {
        let bytes = self.code_at(pc)?;
        let (debug, length) = match site {
            None => return Err(Failure::Malformed("the site is of an unknown kind".into())),
            Some(&Site::Mark(number)) => {
                let mark = Mark::try_from(number).ok().filter(|&mark| self.vm.has_mark(mark));
                marks.push(mark.ok_or_else(|| Failure::Malformed(format!("this VM has no mark {number}")))?);
                return Ok(None);
            }
            Some(&Site::ExceptionHandler(handler)) => return self.code_at(handler).map(|_| None),
            Some(Site::Patch(patch)) => {
                let objects = self.vm.description().objects.unwrap_or_default();
                let compressed = match patch.constant {
                    Some(patch::Constant::Object(id)) => self.vm.object(id).map(|_| objects.compressed_oops)?,
                    Some(patch::Constant::Class(id)) => self.vm.class(id).map(|_| objects.compressed_classes)?,
                    None => return Err(Failure::Malformed("the patch is of an unknown kind".into())),
                };
                require!(self.stubs.is_some(), "a stub has a patch");
                require!(compressed || !patch.narrow, "this VM has no such compressed pointers");
                require!(
                    instructions::immediate(bytes, patch.narrow).is_some(),
                    "the instruction has no such immediate"
                );
                return Ok(None);
            }
            Some(Site::JavaCall(call)) => {
                self.vm.method(call.method)?;
                let length =
                    if call.direct { instructions::direct_call(bytes) } else { instructions::register_call(bytes) };
                require!(length.is_some(), "the instruction is not the call that its site says");
                require!(
                    !call.direct || instructions::is_direct_call_aligned(pc),
                    "the call's displacement is not aligned"
                );
                require!(call.debug.is_some(), "the call has no state");
                (call.debug.as_ref(), length.unwrap_or_default())
            }
            Some(Site::ForeignCall(call)) => (call.debug.as_ref(), self.foreign_call(call, bytes)?),
            Some(Site::Safepoint(debug)) => (Some(debug), 0),
            Some(Site::ImplicitException(fault)) => {
                self.code_at(fault.dispatch())?;
                require!(fault.debug.is_some(), "the implicit exception has no state");
                (fault.debug.as_ref(), 0)
            }
        };
        let goes_on = matches!(site, Some(Site::ImplicitException(fault)) if fault.dispatch.is_some());
        debug.map(|debug| self.debug(debug, !goes_on).map(|()| pc + length)).transpose()
    }

    /// Returns its length.
    fn foreign_call(&mut self, call: &ForeignCall, bytes: &[u8]) -> Result<u32> {
        let is_near = match call.target {
            Some(foreign_call::Target::Address(address)) => {
                let is_near = self.vm.is_near(address);
                require!(is_near.is_some(), "{address:#x} is none of the VM's routines");
                is_near == Some(true)
            }
            Some(foreign_call::Target::Stub(index)) => {
                require!((index as usize) < self.stubs.unwrap_or(0), "there is no stub {index}");
                true
            }
            None => return Err(Failure::Malformed("the call has no target".into())),
        };
        let length = instructions::far_call(bytes).or(instructions::relative_transfer(bytes).filter(|_| is_near));
        length.ok_or_else(|| Failure::Malformed("the instruction is no call that reaches its target".into()))
    }
}
