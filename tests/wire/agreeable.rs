//! A JVM for the shim's checks of code. What passes them must be safe for an installer, which looks at nothing again.

use std::collections::HashSet;

use jitserver_common::ids::{AnyId, ClassId, MethodId, ObjectId};
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::site::Site;
use jitserver_proto::v1::value::Location;
use jitserver_proto::v1::{Code, DebugInfo, Kind, Mark, ObjectLayout, VmDescription, foreign_call, patch};
use jvmcicompiler::check::{self, Inspector, MethodShape, Result};
use jvmcicompiler::isa::instructions;
use prost::Message;

const STUBS: usize = 64;

/// Returns whether the code passed.
pub fn check_and_install(bytes: &[u8]) -> bool {
    let Ok(code) = Code::decode(bytes) else { return false };
    let objects = ObjectLayout { compressed_oops: true, compressed_classes: true, ..ObjectLayout::default() };
    let description = VmDescription { objects: Some(objects), ..VmDescription::default() };
    let mut vm = Agreeable { code: &code, description, pinned: HashSet::new() };
    _ = check::stub(&mut vm, &code);
    vm.pinned.clear();
    let Some(root) = MethodId::new(code.methods.first().copied().unwrap_or(1)) else { return false };
    check::method(&mut vm, root, false, &code, STUBS).map(|_| vm.install()).is_ok()
}

/// Has methods and classes of the shapes that the code expects, so that the checks go on to their end.
struct Agreeable<'a> {
    code: &'a Code,
    description: VmDescription,
    pinned: HashSet<AnyId>,
}

impl Inspector for Agreeable<'_> {
    fn description(&self) -> &VmDescription {
        &self.description
    }

    fn max_stack_offset(&self) -> u32 {
        32 << 10
    }

    fn has_mark(&self, _: Mark) -> bool {
        true
    }

    fn is_near(&self, address: u64) -> Option<bool> {
        (address != 0).then_some(true)
    }

    fn method(&mut self, id: MethodId) -> Result<MethodShape> {
        self.pinned.insert(id.into());
        let locals =
            self.code.frames.iter().filter(|frame| frame.method == id.get()).map(|frame| frame.locals.len() as u32);
        Ok(MethodShape { code_size: 8000, max_locals: locals.max().unwrap_or(0), max_stack: 20, is_static: true })
    }

    fn label(&self, method: MethodId) -> String {
        self.need(Some(method));
        String::new()
    }

    fn class_name(&self, class: ClassId) -> String {
        self.need(Some(class));
        String::new()
    }

    fn class(&mut self, id: ClassId) -> Result<()> {
        self.pinned.insert(id.into());
        Ok(())
    }

    fn object(&mut self, id: ObjectId) -> Result<()> {
        self.pinned.insert(id.into());
        Ok(())
    }

    fn assumption(&mut self, _: Assumption) -> Result<()> {
        Ok(())
    }

    fn contents(&mut self, class: ClassId, length: usize) -> Result<Vec<Kind>> {
        self.class(class)?;
        Ok(vec![if class.get().is_multiple_of(2) { Kind::Object } else { Kind::Int }; length])
    }
}

impl Agreeable<'_> {
    fn need(&self, id: Option<impl Into<AnyId>>) {
        assert!(id.is_some_and(|id| self.pinned.contains(&id.into())), "an id was not checked");
    }

    /// Follows every index and id, as the installers do.
    fn install(&self) {
        let code = self.code;
        for site in &code.sites {
            let instruction = &code.machine_code[site.pc as usize..];
            match site.site.as_ref().unwrap() {
                &Site::Mark(mark) => _ = Mark::try_from(mark).unwrap(),
                Site::JavaCall(call) => {
                    self.need(MethodId::new(call.method));
                    self.state(call.debug.as_ref().unwrap());
                }
                Site::ForeignCall(call) => {
                    assert!(
                        !matches!(call.target.unwrap(), foreign_call::Target::Stub(stub) if stub as usize >= STUBS)
                    );
                    call.debug.iter().for_each(|debug| self.state(debug));
                }
                Site::Safepoint(debug) => self.state(debug),
                Site::ImplicitException(fault) => {
                    assert!((fault.dispatch() as usize) < code.machine_code.len());
                    self.state(fault.debug.as_ref().unwrap());
                }
                &Site::ExceptionHandler(pad) => assert!((pad as usize) < code.machine_code.len()),
                Site::Patch(patch) => {
                    assert!(instructions::immediate(instruction, patch.narrow).unwrap().end <= instruction.len());
                    match patch.constant.unwrap() {
                        patch::Constant::Class(id) => self.need(ClassId::new(id)),
                        patch::Constant::Object(id) => self.need(ObjectId::new(id)),
                    }
                }
            }
        }
    }

    fn state(&self, debug: &DebugInfo) {
        let value = |&index: &u32| {
            let value = &self.code.values[index as usize];
            match value.location {
                Some(Location::VirtualObject(index)) => assert!((index as usize) < debug.virtual_objects.len()),
                Some(Location::Constant(id @ 1..)) if value.kind() == Kind::Object => {
                    self.need(ObjectId::new(id as u32))
                }
                _ => {}
            }
        };
        for object in &debug.virtual_objects {
            self.need(ClassId::new(object.class));
            object.values.iter().for_each(value);
        }
        let frame = |index: u32| &self.code.frames[index as usize];
        for frame in std::iter::successors(Some(frame(debug.frame.unwrap())), |inner| inner.caller.map(frame)) {
            self.need(MethodId::new(frame.method));
            frame.locals.iter().chain(&frame.stack).chain(frame.locks.iter().map(|lock| &lock.owner)).for_each(value);
        }
    }
}
