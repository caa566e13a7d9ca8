//! Handing code to HotSpot. All of it has passed `crate::check`, for HotSpot trusts what it is given.

mod graph;
mod stream;

use std::ops::Range;

use jitserver_proto::v1::site::Site;
use jitserver_proto::v1::{Code, DebugInfo, ForeignCall, Mark, Patch, Stub, foreign_call, patch};
use rustc_hash::FxHashMap;
pub(super) use stream::StreamFormat;

use super::config::{Config, Found};
use super::natives::Argument;
use super::peer::{Class, Field, Ref};
use super::{Klass, Method, Object, Scope, Task, Thrown, Vm};
use crate::isa::instructions;

/// What the ids and stub indices in some code stand for.
#[derive(Default)]
pub struct Referents<'s> {
    pub classes: FxHashMap<u32, Klass<'s>>,
    pub methods: FxHashMap<u32, Method<'s>>,
    pub objects: FxHashMap<u32, Object<'s>>,
    pub stubs: Vec<u64>,
}

impl Referents<'_> {
    fn target(&self, call: &ForeignCall) -> u64 {
        match call.target.expect("it was checked") {
            foreign_call::Target::Address(address) => address,
            foreign_call::Target::Stub(index) => self.stubs[index as usize],
        }
    }
}

pub enum Installation {
    Installed,
    /// An assumption no longer holds.
    Stale(String),
    CodeCacheFull,
    TooLarge,
}

/// HotSpot's numbers for marks and for the results of an installation.
pub(super) struct Marks {
    /// By `Mark`. Absent where this release has no such mark.
    ids: Vec<Option<u8>>,
    dependencies_failed: i32,
    reclaimed: i32,
    cache_full: i32,
}

impl Marks {
    pub fn read(config: &Config) -> Found<Self> {
        let id = |mark: Mark| config.value(&mark.as_str_name().replace("MARK_", "CodeInstaller::")).ok();
        Ok(Self {
            ids: (0..)
                .map_while(|number| Mark::try_from(number).ok())
                .map(|mark| id(mark).map(|id| id as u8))
                .collect(),
            dependencies_failed: config.value("JVMCI::dependencies_failed")? as i32,
            reclaimed: config.value("JVMCI::nmethod_reclaimed")? as i32,
            cache_full: config.value("JVMCI::cache_full")? as i32,
        })
    }

    fn id(&self, mark: i32) -> u8 {
        self.ids[mark as usize].expect("it was checked")
    }
}

impl Vm {
    pub fn has_mark(&self, mark: Mark) -> bool {
        self.marks.ids[mark as usize].is_some()
    }

    pub fn code_cache(&self) -> Range<u64> {
        self.layout.code.cache_start as u64..self.layout.code.cache_end as u64
    }

    /// The greatest stack offset that debug information can name.
    pub fn max_stack_offset(&self) -> u32 {
        let in_oop_maps = self.description.conventions.map_or(0, |conventions| conventions.max_oop_map_offset);
        self.jdk.stream.as_ref().map_or(in_oop_maps, |format| format.max_stack_offset().min(in_oop_maps))
    }
}

/// A method's code, or a stub's.
struct Blob<'a, 's> {
    vm: &'static Vm,
    code: &'a Code,
    referents: &'a Referents<'s>,
    role: Role<'a, 's>,
}

#[derive(Clone, Copy)]
enum Role<'a, 's> {
    Method(&'a Task<'s>),
    /// Without a name it is never installed.
    Stub(Option<&'a str>),
}

impl Blob<'_, '_> {
    /// The outcome, and the entry point if there is one.
    fn install(&self) -> Result<(Installation, u64), Thrown> {
        let (class, failed_speculations) = match self.role {
            Role::Method(task) => (Class::Nmethod, task.method.failed_speculations_address()?),
            Role::Stub(_) => (Class::InstalledCode, Argument::Number(0)),
        };
        let installed = Ref::object(class, &[(Field::IsDefault, 1), (Field::EntryPoint, 0)]);
        let speculations = Argument::Object(Ref::array(&self.code.speculations));
        let (zero, object) = (Argument::Number(0), Argument::Object);
        let (native, marks) = (&self.vm.jdk.natives.install, &self.vm.marks);
        let (result, compiled) = match &self.vm.jdk.stream {
            Some(format) => {
                let (bytes, compiled) = (stream::encode(self, format), self.compiled_code(Vec::new()));
                let stream = Argument::Number(bytes.as_ptr() as i64);
                let arguments =
                    [stream, zero, zero, object(compiled), zero, object(installed), failed_speculations, speculations];
                (native.int(&arguments)?, compiled)
            }
            None => {
                let (target, compiled) = graph::build(self);
                let arguments =
                    [object(target), object(compiled), object(installed), failed_speculations, speculations];
                (native.int(&arguments)?, compiled)
            }
        };
        let installation = match result {
            0 => Installation::Installed,
            _ if result == marks.dependencies_failed => {
                if let Role::Method(task) = self.role {
                    task.method.uncount_decompilation();
                }
                Installation::Stale(compiled.get_ref(Field::FailureMessage).text())
            }
            _ if result == marks.reclaimed => Installation::Stale("the code was invalidated at once".into()),
            _ if result == marks.cache_full => Installation::CodeCacheFull,
            _ => Installation::TooLarge,
        };
        Ok((installation, installed.get(Field::EntryPoint)))
    }

    /// A `HotSpotCompiledCode` with these fields, and those that both formats have.
    fn compiled_code(&self, mut fields: Vec<(Field, u64)>) -> Ref {
        fields.extend([
            (Field::TargetCode, Ref::array(&self.code.machine_code).into()),
            (Field::DataSection, Ref::array::<u8>(&[]).into()),
            (Field::FailureMessage, 0),
        ]);
        Ref::object(if matches!(self.role, Role::Method(_)) { Class::CompiledNmethod } else { Class::Other }, &fields)
    }
}

/// There is no data section, but HotSpot checks its alignment.
const DATA_ALIGNMENT: u8 = 8;

/// JVMCI's number for "before the method's first bytecode".
const BEFORE_BCI: i32 = -2;

fn jvmci_bci(bci: i32) -> i32 {
    if bci < 0 { BEFORE_BCI } else { bci }
}

/// 25 aborts if one of these tables, with entries of up to eight bytes, exceeds 64 KiB.
fn fits_tables(code: &Code, referents: &Referents) -> bool {
    const MOST_ENTRIES: usize = 8100;
    let faults = code.sites.iter().filter(|site| matches!(site.site, Some(Site::ImplicitException(_)))).count();
    let dependencies = code.assumptions.len() + code.methods.len();
    let constants = referents.objects.len() + referents.classes.len() + referents.methods.len();
    faults + dependencies <= MOST_ENTRIES && constants <= MOST_ENTRIES
}

fn debug_info(site: &Site) -> Option<&DebugInfo> {
    match site {
        Site::JavaCall(call) => call.debug.as_ref(),
        Site::ForeignCall(call) => call.debug.as_ref(),
        Site::Safepoint(debug) => Some(debug),
        Site::ImplicitException(fault) => fault.debug.as_ref(),
        _ => None,
    }
}

impl<'s> Task<'s> {
    pub fn install(&self, code: &mut Code, referents: &Referents<'s>) -> Result<Installation, Thrown> {
        if !fits_tables(code, referents) {
            return Ok(Installation::TooLarge);
        }
        self.patch_permanent_classes(code, referents);
        let mut infos = code.sites.iter().filter_map(|site| debug_info(site.site.as_ref()?));
        let has_box = infos.any(|info| info.virtual_objects.iter().any(|object| object.is_box));
        if has_box && !self.scope.are_box_caches_ready()? {
            return Ok(Installation::Stale("the caches of boxes are not ready".into()));
        }
        Ok(Blob { vm: self.scope.vm, code, referents, role: Role::Method(self) }.install()?.0)
    }

    /// A class never moves, so HotSpot needs to hear only of those that it may unload. Each site costs it time.
    fn patch_permanent_classes(&self, code: &mut Code, referents: &Referents) {
        let layout = self.scope.vm.description.objects.unwrap_or_default();
        code.sites.retain(|site| {
            let Some(Site::Patch(Patch { constant: Some(patch::Constant::Class(id)), narrow })) = site.site else {
                return true;
            };
            let class = referents.classes[&id];
            if !class.is_permanent() {
                return true;
            }
            let address = class.address() as u64;
            let word = if narrow { address.wrapping_sub(layout.class_base) >> layout.class_shift } else { address };
            let instruction = &mut code.machine_code[site.pc as usize..];
            // Sites may overlap, and then an earlier patch has changed the instruction.
            let Some(place) = instructions::immediate(instruction, narrow) else { return false };
            instruction[place.clone()].copy_from_slice(&word.to_le_bytes()[..place.len()]);
            false
        });
    }

    fn entry_bci(&self) -> i32 {
        self.osr_bci.map_or(-1, |bci| bci as i32)
    }
}

impl Scope {
    /// The stub's address, or none if the code cache has no room.
    pub fn install_stub(&self, stub: &Stub, code: &Code) -> Result<Option<u64>, Thrown> {
        let name = format!("jitserver {}", stub.name.replace('\0', " "));
        if !self.has_room_for_stub(code)? {
            return Ok(None);
        }
        let blob = Blob { vm: self.vm, code, referents: &Referents::default(), role: Role::Stub(Some(&name)) };
        let (installation, entry) = blob.install()?;
        Ok(matches!(installation, Installation::Installed).then_some(entry))
    }

    /// 17 and 21 abort if the code's buffer fits but the stub itself does not. So first ask for a buffer that could hold
    /// both. Only once it has that does the VM miss the name.
    fn has_room_for_stub(&self, code: &Code) -> Result<bool, Thrown> {
        const MARGIN: usize = 8 << 10;
        let code = &Code { machine_code: vec![0; 2 * code.machine_code.len() + MARGIN], ..Code::default() };
        match (Blob { vm: self.vm, code, referents: &Referents::default(), role: Role::Stub(None) }).install() {
            Err(Thrown::Complaint(_)) => Ok(true),
            other => Ok(!matches!(other?.0, Installation::CodeCacheFull)),
        }
    }
}
