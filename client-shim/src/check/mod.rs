//! Checks every id, index and offset in code from the server.
//!
//! HotSpot follows pointers and decodes instructions without looking, so a fault here would crash the JVM at
//! installation, or much later in a collection or a deoptimisation.

mod checked;
mod states;

pub use checked::{CheckedCode, CheckedSite, SiteKind};
use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::site::Site;
use jitserver_proto::v1::{Code, Kind, Mark, Patch, VmDescription, foreign_call, patch};

use crate::failure::require;
pub use crate::failure::{Failure, Result};
use crate::id_numbers::FromMessage;
use crate::isa::{STACK_ALIGNMENT, instructions};

/// What the checks ask of a JVM. Each question about an id fails unless that is in use.
pub trait Inspector {
    fn description(&self) -> &VmDescription;
    /// The greatest that debug information can name.
    fn max_stack_offset(&self) -> u32;
    fn has_mark(&self, mark: Mark) -> bool;
    /// For one of the VM's routines, whether it is in the code cache.
    fn is_near(&self, address: u64) -> Option<bool>;
    fn method(&mut self, id: MethodId) -> Result<MethodShape>;
    /// These two are for ids that have been asked about.
    fn label(&self, method: MethodId) -> String;
    fn class_name(&self, class: ClassId) -> String;
    fn class(&mut self, id: ClassId) -> Result<()>;
    fn object(&mut self, id: ObjectId) -> Result<()>;
    fn assumption(&mut self, assumption: Assumption) -> Result<()>;
    /// The kinds of an instance's fields, or of that many elements.
    fn contents(&mut self, class: ClassId, length: usize) -> Result<Vec<Kind>>;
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

struct Checker<'v, 'a, Vm> {
    vm: &'v mut Vm,
    code: &'a Code,
    /// How many the code may call, or none if it is a stub itself.
    stubs: Option<usize>,
    /// The frame and the arguments above it.
    stack_bytes: u32,
    /// By frame.
    lacks_locals: Vec<bool>,
}

pub fn method<'a>(
    vm: &mut impl Inspector,
    root: MethodId,
    is_osr: bool,
    code: &'a Code,
    stubs: usize,
) -> Result<CheckedCode<'a>> {
    let mut checker = Checker::new(vm, code, Some(stubs))?;
    for &id in &code.methods {
        checker.vm.method(MethodId::required(id)?)?;
    }
    require!(code.methods.first() == Some(&root.get()), "the first of its methods is not the one requested");
    let root = checker.vm.method(root)?;
    checker.stack_bytes += 8 * root.max_locals;
    checker.frame_slot(code.deopt_rescue_offset)?;
    checker.tables()?;
    let mut assumptions = Vec::with_capacity(code.assumptions.len());
    for assumption in &code.assumptions {
        let assumption = assumption.assumption.ok_or_else(|| malformed("an assumption is of an unknown kind"))?;
        checker.vm.assumption(assumption)?;
        assumptions.push(assumption);
    }
    let sites = checker.sites()?;
    let entry = if is_osr { Mark::OsrEntry } else { Mark::VerifiedEntry };
    let needed = [
        (entry, true),
        (Mark::UnverifiedEntry, !is_osr && !root.is_static),
        (Mark::EntryBarrierPatch, vm.description().thread.is_some_and(|thread| thread.entry_guard != 0)),
        (Mark::DeoptHandlerEntry, !code.frames.is_empty()),
        (Mark::ExceptionHandlerEntry, sites.iter().any(|site| matches!(site.kind, SiteKind::JavaCall { .. }))),
    ];
    for (mark, is_needed) in needed {
        let is_mark = |site: &CheckedSite| matches!(site.kind, SiteKind::Mark(other) if other == mark);
        require!(!is_needed || sites.iter().any(is_mark), "it has no {}", mark.as_str_name());
    }
    Ok(CheckedCode { code, sites, assumptions, is_stub: false })
}

pub fn stub<'a>(vm: &mut impl Inspector, code: &'a Code) -> Result<CheckedCode<'a>> {
    let sites = Checker::new(vm, code, None)?.sites()?;
    Ok(CheckedCode { code, sites, assumptions: Vec::new(), is_stub: true })
}

fn malformed(reason: &str) -> Failure {
    Failure::Malformed(reason.into())
}

/// HotSpot's stream counts many things in 16 bits.
fn countable(count: usize, what: &str) -> Result<()> {
    if count > usize::from(u16::MAX) { Err(Failure::TooLarge(format!("it has {count} {what}"))) } else { Ok(()) }
}

impl<'v, 'a, Vm: Inspector> Checker<'v, 'a, Vm> {
    fn new(vm: &'v mut Vm, code: &'a Code, stubs: Option<usize>) -> Result<Self> {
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

    fn sites(&mut self) -> Result<Vec<CheckedSite<'a>>> {
        let mut sites = Vec::with_capacity(self.code.sites.len());
        let mut last_pc = 0;
        let mut last_state_pc = None;
        for site in &self.code.sites {
            let pc = site.pc;
            let (kind, state_pc) = self.site(pc, site.site.as_ref()).map_err(|failure| match failure {
                Failure::Malformed(reason) => Failure::Malformed(format!("at {pc}: {reason}")),
                other => other,
            })?;
            require!(pc >= last_pc, "the site at {pc} follows one at {last_pc}");
            last_pc = pc;
            if state_pc.is_some() {
                require!(state_pc > last_state_pc, "the state of the site at {pc} is not after the last");
                last_state_pc = state_pc;
            }
            sites.push(CheckedSite { pc, kind });
        }
        Ok(sites)
    }

    /// Also returns the pc that its state belongs to.
    fn site(&mut self, pc: u32, site: Option<&'a Site>) -> Result<(SiteKind<'a>, Option<u32>)> {
        let bytes = self.code_at(pc)?;
        // A call's state belongs to its return address.
        let mut state_pc = pc;
        let kind = match site.ok_or_else(|| malformed("the site is of an unknown kind"))? {
            &Site::Mark(number) => match Mark::try_from(number) {
                Ok(mark) if self.vm.has_mark(mark) => SiteKind::Mark(mark),
                _ => return Err(Failure::Malformed(format!("this VM has no mark {number}"))),
            },
            &Site::ExceptionHandler(handler) => {
                self.code_at(handler)?;
                SiteKind::ExceptionHandler(handler)
            }
            Site::Patch(patch) => self.patch(patch, bytes)?,
            Site::JavaCall(call) => {
                let method = MethodId::required(call.method)?;
                self.vm.method(method)?;
                let length =
                    if call.direct { instructions::direct_call(bytes) } else { instructions::register_call(bytes) };
                state_pc += length.ok_or_else(|| malformed("the instruction is not the call that its site says"))?;
                require!(
                    !call.direct || instructions::is_direct_call_aligned(pc),
                    "the call's displacement is not aligned"
                );
                let debug = call.debug.as_ref().ok_or_else(|| malformed("the call has no state"))?;
                SiteKind::JavaCall { method, is_direct: call.direct, debug }
            }
            Site::ForeignCall(call) => {
                let target = call.target.ok_or_else(|| malformed("the call has no target"))?;
                state_pc += self.foreign_call(target, bytes)?;
                SiteKind::ForeignCall { target, debug: call.debug.as_ref() }
            }
            Site::Safepoint(debug) => SiteKind::Safepoint(debug),
            Site::ImplicitException(fault) => {
                self.code_at(fault.dispatch())?;
                let debug = fault.debug.as_ref().ok_or_else(|| malformed("the implicit exception has no state"))?;
                SiteKind::ImplicitException { dispatch: fault.dispatch, debug }
            }
        };
        let Some(debug) = kind.debug() else { return Ok((kind, None)) };
        let goes_on = matches!(kind, SiteKind::ImplicitException { dispatch: Some(_), .. });
        self.debug(debug, !goes_on)?;
        Ok((kind, Some(state_pc)))
    }

    fn patch(&mut self, patch: &Patch, bytes: &[u8]) -> Result<SiteKind<'a>> {
        let objects = self.vm.description().objects.unwrap_or_default();
        let constant = patch.constant.ok_or_else(|| malformed("the patch is of an unknown kind"))?;
        let is_compressed = match constant {
            patch::Constant::Object(id) => {
                self.vm.object(ObjectId::required(id)?)?;
                objects.compressed_oops
            }
            patch::Constant::Class(id) => {
                self.vm.class(ClassId::required(id)?)?;
                objects.compressed_classes
            }
        };
        require!(self.stubs.is_some(), "a stub has a patch");
        require!(is_compressed || !patch.narrow, "this VM has no such compressed pointers");
        require!(instructions::immediate(bytes, patch.narrow).is_some(), "the instruction has no such immediate");
        Ok(SiteKind::Patch { constant, narrow: patch.narrow })
    }

    /// Returns its length.
    fn foreign_call(&mut self, target: foreign_call::Target, bytes: &[u8]) -> Result<u32> {
        let is_near = match target {
            foreign_call::Target::Address(address) => {
                let is_near = self.vm.is_near(address);
                require!(is_near.is_some(), "{address:#x} is none of the VM's routines");
                is_near == Some(true)
            }
            foreign_call::Target::Stub(index) => {
                require!((index as usize) < self.stubs.unwrap_or(0), "there is no stub {index}");
                true
            }
        };
        let length = instructions::far_call(bytes).or(instructions::relative_transfer(bytes).filter(|_| is_near));
        length.ok_or_else(|| malformed("the instruction is no call that reaches its target"))
    }
}
