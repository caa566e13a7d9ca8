//! Handing code to HotSpot. It takes only a [`CheckedCode`], for HotSpot trusts what it is given.

mod graph;
mod stream;

use std::ops::Range;

use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::{Code, Mark, foreign_call, patch};
use rustc_hash::FxHashMap;
pub(super) use stream::StreamFormat;

use super::config::{Config, Found};
use super::jdk::Installer;
use super::peer::{Class, Field, Ref, Word};
use super::{Klass, Method, Object, Scope, Task, Thrown, Vm};
use crate::check::{CheckedCode, CheckedSite, SiteKind};
use crate::id_numbers::FromMessage;
use crate::isa::instructions;

/// What the ids and stub indices in some code stand for.
#[derive(Default)]
pub struct Referents<'s> {
    pub classes: FxHashMap<ClassId, Klass<'s>>,
    pub methods: FxHashMap<MethodId, Method<'s>>,
    pub objects: FxHashMap<ObjectId, Object<'s>>,
    pub stubs: Vec<StubAddress>,
}

/// The entry of a stub that HotSpot has installed. It never frees one.
#[derive(Clone, Copy)]
pub struct StubAddress(u64);

impl Referents<'_> {
    fn target(&self, target: foreign_call::Target) -> u64 {
        match target {
            foreign_call::Target::Address(address) => address,
            foreign_call::Target::Stub(index) => self.stubs[index as usize].0,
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

    fn id(&self, mark: Mark) -> u8 {
        self.ids[mark as usize].expect("the check asks `has_mark`")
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
        match &self.jdk.installer {
            Installer::Graph(_) => in_oop_maps,
            Installer::Stream(_, format) => format.max_stack_offset().min(in_oop_maps),
        }
    }
}

/// A method's code, or a stub's.
struct Blob<'a, 's> {
    scope: &'s Scope,
    /// For all but the three below.
    code: &'a Code,
    machine_code: &'a [u8],
    sites: &'a [CheckedSite<'a>],
    assumptions: &'a [Assumption],
    referents: &'a Referents<'s>,
    role: Role<'a, 's>,
}

#[derive(Clone, Copy)]
enum Role<'a, 's> {
    Method(&'a Task<'s>),
    /// Without a name it is never installed.
    Stub(Option<&'a str>),
}

impl<'s> Blob<'_, 's> {
    /// The outcome, and the entry point if there is one.
    ///
    /// # Safety
    /// The code has passed the checks, or it is a stub without a name and without sites.
    unsafe fn install(&self) -> Result<(Installation, u64), Thrown> {
        let (class, failed_speculations) = match self.role {
            Role::Method(task) => (Class::Nmethod, task.method.failed_speculations_address()?),
            Role::Stub(_) => (Class::InstalledCode, 0),
        };
        let scope = self.scope;
        let installed =
            scope.frame().object(class, &[(Field::IsDefault, true.into()), (Field::EntryPoint, 0u64.into())]);
        let speculations = &self.code.speculations;
        let (result, compiled) = match &scope.vm.jdk.installer {
            Installer::Stream(install, format) => {
                let bytes = stream::encode(self, format);
                let stream = bytes.as_ptr() as i64;
                let compiled = self.compiled_code(Vec::new());
                // SAFETY: the caller vouches for the code, the referents are pinned, and the bytes outlast the call.
                let result = unsafe {
                    install.call(
                        scope,
                        stream,
                        0,
                        false,
                        compiled,
                        Ref::NULL,
                        installed,
                        failed_speculations,
                        speculations,
                    )?
                };
                (result, compiled)
            }
            Installer::Graph(install) => {
                let (target, compiled) = graph::build(self);
                // SAFETY: the caller vouches for the code, and the referents are pinned.
                let result =
                    unsafe { install.call(scope, target, compiled, installed, failed_speculations, speculations)? };
                (result, compiled)
            }
        };
        let marks = &scope.vm.marks;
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
    fn compiled_code(&self, mut fields: Vec<(Field, Word<'s>)>) -> Ref<'s> {
        let frame = self.scope.frame();
        fields.extend([
            (Field::TargetCode, frame.array(self.machine_code).into()),
            (Field::DataSection, frame.array::<u8>(&[]).into()),
            (Field::FailureMessage, Ref::NULL.into()),
        ]);
        frame.object(if matches!(self.role, Role::Method(_)) { Class::CompiledNmethod } else { Class::Other }, &fields)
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
fn fits_tables(checked: &CheckedCode, referents: &Referents) -> bool {
    const MOST_ENTRIES: usize = 8100;
    let faults = checked.sites().iter().filter(|site| matches!(site.kind, SiteKind::ImplicitException { .. })).count();
    let dependencies = checked.assumptions().len() + checked.code().methods.len();
    let constants = referents.objects.len() + referents.classes.len() + referents.methods.len();
    faults + dependencies <= MOST_ENTRIES && constants <= MOST_ENTRIES
}

impl<'s> Task<'s> {
    pub fn install(&self, checked: &CheckedCode, referents: &Referents<'s>) -> Result<Installation, Thrown> {
        assert!(!checked.is_stub(), "a stub has passed only some of the checks");
        if !fits_tables(checked, referents) {
            return Ok(Installation::TooLarge);
        }
        let mut machine_code = checked.code().machine_code.clone();
        let mut sites = checked.sites().to_vec();
        sites.retain(|site| !self.patch_permanent_class(site, &mut machine_code, referents));
        let mut states = sites.iter().filter_map(|site| site.kind.debug());
        let has_box = states.any(|state| state.virtual_objects.iter().any(|object| object.is_box));
        if has_box && !self.scope.are_box_caches_ready()? {
            return Ok(Installation::Stale("the caches of boxes are not ready".into()));
        }
        let blob = Blob {
            scope: self.scope,
            code: checked.code(),
            machine_code: &machine_code,
            sites: &sites,
            assumptions: checked.assumptions(),
            referents,
            role: Role::Method(self),
        };
        // SAFETY: it is checked code, less the sites that were just patched.
        Ok(unsafe { blob.install()? }.0)
    }

    /// True if HotSpot need not hear of the site, each of which costs it time. A class never moves, so it needs only
    /// those that it may unload.
    fn patch_permanent_class(&self, site: &CheckedSite, machine_code: &mut [u8], referents: &Referents) -> bool {
        let SiteKind::Patch { constant: patch::Constant::Class(id), narrow } = site.kind else { return false };
        let class = referents.classes[&ClassId::checked(id)];
        if !class.is_permanent() {
            return false;
        }
        let layout = self.scope.vm.description.objects.unwrap_or_default();
        let address = class.address() as u64;
        let word = if narrow { address.wrapping_sub(layout.class_base) >> layout.class_shift } else { address };
        let instruction = &mut machine_code[site.pc as usize..];
        // Sites may overlap, and then an earlier patch has changed the instruction.
        if let Some(place) = instructions::immediate(instruction, narrow) {
            instruction[place.clone()].copy_from_slice(&word.to_le_bytes()[..place.len()]);
        }
        true
    }

    fn entry_bci(&self) -> i32 {
        self.osr_bci.map_or(-1, |bci| bci as i32)
    }
}

impl Scope {
    /// The stub's address, or none if the code cache has no room.
    pub fn install_stub(&self, name: &str, checked: &CheckedCode) -> Result<Option<StubAddress>, Thrown> {
        assert!(checked.is_stub(), "a method's code needs a task");
        let name = format!("jitserver {}", name.replace('\0', " "));
        if !self.has_room_for_stub(checked.code())? {
            return Ok(None);
        }
        // SAFETY: it has been checked.
        let (installation, entry) = unsafe { self.install_blob(Some(&name), checked.code(), checked.sites())? };
        Ok(matches!(installation, Installation::Installed).then_some(StubAddress(entry)))
    }

    /// # Safety
    /// As for `Blob::install`.
    unsafe fn install_blob(
        &self,
        name: Option<&str>,
        code: &Code,
        sites: &[CheckedSite],
    ) -> Result<(Installation, u64), Thrown> {
        let blob = Blob {
            scope: self,
            code,
            machine_code: &code.machine_code,
            sites,
            assumptions: &[],
            referents: &Referents::default(),
            role: Role::Stub(name),
        };
        // SAFETY: the caller vouches for the code.
        unsafe { blob.install() }
    }

    /// 17 and 21 abort if the code's buffer fits but the stub itself does not. So first ask for a buffer that could
    /// hold both. Only once it has that does the VM miss the name.
    fn has_room_for_stub(&self, code: &Code) -> Result<bool, Thrown> {
        const MARGIN: usize = 8 << 10;
        let code = &Code { machine_code: vec![0; 2 * code.machine_code.len() + MARGIN], ..Code::default() };
        // SAFETY: it has no name and no sites.
        match unsafe { self.install_blob(None, code, &[]) } {
            Err(Thrown::Complaint(_)) => Ok(true),
            other => Ok(!matches!(other?.0, Installation::CodeCacheFull)),
        }
    }
}
