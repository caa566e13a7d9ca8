//! Checks every id, index and offset in code from the server, and pins what the ids stand for.
//!
//! HotSpot follows pointers and decodes instructions without looking, so a fault here would crash the JVM at
//! installation, or much later in a collection or a deoptimisation.

mod instructions;
mod states;

use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::site::Site;
use jitserver_proto::v1::{Code, ForeignCall, Mark, foreign_call, patch};

use crate::access::Access;
use crate::failure::{Failure, Result, require};
use crate::ids::Ids;
use crate::vm::{Klass, Method, Object, Referents, Scope, Task};

pub const FIRST_XMM: u32 = 16;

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

struct Checker<'a, 's> {
    scope: &'s Scope,
    ids: &'a mut Ids,
    code: &'a Code,
    is_stub: bool,
    /// The frame and the arguments above it.
    stack_bytes: u32,
    referents: Referents<'s>,
}

pub fn method<'s>(task: &Task<'s>, ids: &mut Ids, code: &Code, stubs: &[u64]) -> Result<Referents<'s>> {
    let mut checker = Checker::new(task.scope, ids, code, false)?;
    checker.referents.stubs = stubs.to_vec();
    checker.stack_bytes += 8 * task.method.max_locals();
    for &id in &code.methods {
        checker.method(id)?;
    }
    let root = code.methods.first().map(|id| checker.referents.methods[id]);
    require!(root == Some(task.method), "the first of its methods is not the one requested");
    checker.frame_slot(code.deopt_rescue_offset)?;
    checker.tables()?;
    for assumption in &code.assumptions {
        checker.assumption(assumption.assumption)?;
    }
    let marks = checker.sites()?;
    let vm = task.scope.vm();
    let entry = if task.osr_bci.is_some() { Mark::OsrEntry } else { Mark::VerifiedEntry };
    let needed = [
        (entry, true),
        (Mark::UnverifiedEntry, task.osr_bci.is_none() && !task.method.access().has(Access::STATIC)),
        (Mark::EntryBarrierPatch, vm.description().thread.is_some_and(|thread| thread.entry_guard != 0)),
        (Mark::DeoptHandlerEntry, !code.frames.is_empty()),
        (Mark::ExceptionHandlerEntry, code.sites.iter().any(|site| matches!(site.site, Some(Site::JavaCall(_))))),
    ];
    for (mark, is_needed) in needed {
        require!(!is_needed || marks.contains(&mark), "it has no {}", mark.as_str_name());
    }
    Ok(checker.referents)
}

pub fn stub(scope: &Scope, ids: &mut Ids, code: &Code) -> Result<()> {
    Checker::new(scope, ids, code, true)?.sites().map(drop)
}

/// HotSpot's stream counts many things in 16 bits.
fn countable(count: usize, what: &str) -> Result<()> {
    if count > usize::from(u16::MAX) { Err(Failure::TooLarge(format!("it has {count} {what}"))) } else { Ok(()) }
}

impl<'a, 's> Checker<'a, 's> {
    fn new(scope: &'s Scope, ids: &'a mut Ids, code: &'a Code, is_stub: bool) -> Result<Self> {
        let size = code.frame_size;
        require!(!code.machine_code.is_empty(), "it has no machine code");
        require!(size.is_multiple_of(16) && (is_stub || size > 0), "its frame has {size} bytes");
        if size > scope.vm().max_stack_offset() {
            return Err(Failure::TooLarge(format!("its frame has {size} bytes")));
        }
        countable(code.sites.len(), "sites")?;
        countable(code.methods.len(), "methods")?;
        countable(code.assumptions.len(), "assumptions")?;
        Ok(Self { scope, ids, code, is_stub, stack_bytes: size, referents: Referents::default() })
    }

    fn class(&mut self, id: u32) -> Result<Klass<'s>> {
        if let Some(&class) = self.referents.classes.get(&id) {
            return Ok(class);
        }
        Ok(*self.referents.classes.entry(id).or_insert(self.ids.class(self.scope, id)?))
    }

    fn method(&mut self, id: u32) -> Result<Method<'s>> {
        if let Some(&method) = self.referents.methods.get(&id) {
            return Ok(method);
        }
        Ok(*self.referents.methods.entry(id).or_insert(self.ids.method(self.scope, id)?))
    }

    fn object(&mut self, id: u32) -> Result<Object<'s>> {
        if let Some(&object) = self.referents.objects.get(&id) {
            return Ok(object);
        }
        Ok(*self.referents.objects.entry(id).or_insert(self.ids.object(self.scope, id)?))
    }

    fn instance_class(&mut self, id: u32) -> Result<Klass<'s>> {
        let class = self.class(id)?;
        require!(!class.is_array(), "an assumption is about the array class {}", class.name().text());
        Ok(class)
    }

    fn assumption(&mut self, assumption: Option<Assumption>) -> Result<()> {
        match assumption {
            None => require!(false, "an assumption is of an unknown kind"),
            Some(Assumption::LeafType(class) | Assumption::NoFinalizableSubclass(class)) => {
                self.instance_class(class)?;
            }
            Some(Assumption::ConcreteSubtype(pair)) => {
                let (context, subtype) = (self.instance_class(pair.context)?, self.instance_class(pair.subtype)?);
                require!(subtype.is_subtype_of(context), "a concrete subtype is not below its context");
            }
            Some(Assumption::ConcreteMethod(key)) => {
                let (context, holder) = (self.instance_class(key.class)?, self.method(key.method)?.holder());
                let related = holder.is_subtype_of(context) || context.is_subtype_of(holder);
                require!(related, "a concrete method has nothing to do with its context");
            }
            Some(Assumption::CallSiteTarget(pair)) => {
                self.object(pair.target)?;
                let mut ancestry = self.object(pair.call_site)?.class()?.ancestry();
                require!(ancestry.any(|class| class.is_named("java/lang/invoke/CallSite")), "a call site is none");
            }
        }
        Ok(())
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
                let mark = Mark::try_from(number).ok().filter(|&mark| self.scope.vm().has_mark(mark));
                marks.push(mark.ok_or_else(|| Failure::Malformed(format!("this VM has no mark {number}")))?);
                return Ok(None);
            }
            Some(&Site::ExceptionHandler(handler)) => return self.code_at(handler).map(|_| None),
            Some(Site::Patch(patch)) => {
                let objects = self.scope.vm().description().objects.unwrap_or_default();
                let compressed = match patch.constant {
                    Some(patch::Constant::Object(id)) => self.object(id).map(|_| objects.compressed_oops)?,
                    Some(patch::Constant::Class(id)) => self.class(id).map(|_| objects.compressed_classes)?,
                    None => return Err(Failure::Malformed("the patch is of an unknown kind".into())),
                };
                require!(!self.is_stub, "a stub has a patch");
                require!(compressed || !patch.narrow, "this VM has no such compressed pointers");
                require!(instructions::is_patchable(bytes, patch.narrow), "the instruction has no such immediate");
                return Ok(None);
            }
            Some(Site::JavaCall(call)) => {
                self.method(call.method)?;
                let length =
                    if call.direct { instructions::direct_call(bytes) } else { instructions::register_call(bytes) };
                require!(length.is_some(), "the instruction is not the call that its site says");
                require!(!call.direct || (pc + 1).is_multiple_of(4), "the call's displacement is not aligned");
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
        debug.map(|debug| self.debug(debug).map(|()| pc + length)).transpose()
    }

    /// Returns its length.
    fn foreign_call(&mut self, call: &ForeignCall, bytes: &[u8]) -> Result<u32> {
        let vm = self.scope.vm();
        let is_near = match call.target {
            Some(foreign_call::Target::Address(address)) => {
                require!(vm.is_routine(address), "{address:#x} is none of the VM's routines");
                vm.code_cache().contains(&address)
            }
            Some(foreign_call::Target::Stub(index)) => {
                require!((index as usize) < self.referents.stubs.len(), "there is no stub {index}");
                true
            }
            None => return Err(Failure::Malformed("the call has no target".into())),
        };
        let length = instructions::far_call(bytes).or(instructions::relative_transfer(bytes).filter(|_| is_near));
        length.ok_or_else(|| Failure::Malformed("the instruction is no call that reaches its target".into()))
    }
}
