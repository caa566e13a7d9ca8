//! All that HotSpot publishes of itself, by name: JVMCI's configuration and the serviceability agent's tables.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::Unsupported;
use super::memory::Ptr;
use super::natives::{Argument, Native};
use super::peer::{Class, Field, Ref};

pub(super) type Found<T> = Result<T, Unsupported>;

pub(super) struct Config {
    pub version: u32,
    offsets: FxHashMap<String, usize>,
    /// Of static fields and functions.
    addresses: FxHashMap<String, usize>,
    /// Of constants, of static fields when the configuration was read, and of `sizeof(Type)`.
    values: FxHashMap<String, i64>,
    /// The entries of `StubRoutines` that exist.
    pub stubs: Vec<(String, u64)>,
    /// Such as `java/lang/Object.hashCode`, by id from 1.
    pub intrinsic_methods: Vec<String>,
    get_flag: Native,
}

/// The address of something that `libjvm.so` or the C library exports.
pub(super) fn symbol(name: &CStr) -> Found<usize> {
    // SAFETY: the names are C strings, and RTLD_NOLOAD runs nothing. A host may have loaded the JVM locally.
    let address = unsafe {
        let library = libc::dlopen(c"libjvm.so".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(if library.is_null() { libc::RTLD_DEFAULT } else { library }, name.as_ptr())
    };
    if address.is_null() { Err(lacks(&name.to_string_lossy())) } else { Ok(address as usize) }
}

/// The file of `libjvm.so`.
pub(super) fn library_path() -> Found<PathBuf> {
    let inside = symbol(c"gHotSpotVMStructs")?;
    // SAFETY: all zeros are a valid `Dl_info`, and after a success its name is that of a library that stays loaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(inside as *const _, &mut info) != 0;
        is_found
            .then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
            .ok_or_else(|| lacks("its path"))
    }
}

fn lacks(name: &str) -> Unsupported {
    Unsupported(format!("this build of HotSpot does not export {name}"))
}

fn exported_number(name: &CStr) -> Found<usize> {
    Ok(Ptr(symbol(name)?).read(0))
}

/// The entries of one of the agent's tables, which ends with a null name.
fn entries(table: &CStr, stride: &CStr, name: usize) -> Found<impl Iterator<Item = Ptr> + use<>> {
    let (first, stride) = (Ptr(exported_number(table)?), exported_number(stride)?);
    Ok((0..).map(move |index| first.at(index * stride)).take_while(move |entry| entry.try_follow(name).is_some()))
}

impl Config {
    pub fn read(check_version: impl FnOnce(u32) -> Found<()>) -> Found<Self> {
        let mut config = Self::read_agent_part(check_version)?;
        config.read_jvmci_tables()?;
        Ok(config)
    }

    /// It has the version, which comes first since the natives of a JDK that we do not know may not be called.
    pub fn read_agent_part(check_version: impl FnOnce(u32) -> Found<()>) -> Found<Self> {
        let mut config = Self {
            version: 0,
            offsets: FxHashMap::default(),
            addresses: FxHashMap::default(),
            values: FxHashMap::default(),
            stubs: Vec::new(),
            intrinsic_methods: Vec::new(),
            get_flag: Native::find("getFlagValue", "L")?,
        };
        config.read_agent_tables()?;
        config.version = config.address("Abstract_VM_Version::_vm_major_version")?.read(0);
        check_version(config.version)?;
        Ok(config)
    }

    fn read_agent_tables(&mut self) -> Found<()> {
        let type_name = exported_number(c"gHotSpotVMStructEntryTypeNameOffset")?;
        let field_name = exported_number(c"gHotSpotVMStructEntryFieldNameOffset")?;
        let is_static = exported_number(c"gHotSpotVMStructEntryIsStaticOffset")?;
        let offset = exported_number(c"gHotSpotVMStructEntryOffsetOffset")?;
        let address = exported_number(c"gHotSpotVMStructEntryAddressOffset")?;
        for entry in entries(c"gHotSpotVMStructs", c"gHotSpotVMStructEntryArrayStride", type_name)? {
            let name = format!("{}::{}", entry.follow(type_name).c_string(), entry.follow(field_name).c_string());
            match entry.read::<i32>(is_static) {
                0 => self.offsets.insert(name, entry.read(offset)),
                _ => self.addresses.insert(name, entry.read(address)),
            };
        }
        let type_name = exported_number(c"gHotSpotVMTypeEntryTypeNameOffset")?;
        let size = exported_number(c"gHotSpotVMTypeEntrySizeOffset")?;
        for entry in entries(c"gHotSpotVMTypes", c"gHotSpotVMTypeEntryArrayStride", type_name)? {
            self.values.insert(format!("sizeof({})", entry.follow(type_name).c_string()), entry.read(size));
        }
        Ok(())
    }

    fn read_jvmci_tables(&mut self) -> Found<()> {
        let tables =
            Native::find("readConfiguration", "")?.object(&[]).map_err(|thrown| Unsupported(thrown.to_string()))?;
        let &[fields, constants, functions, _, intrinsics, ..] = tables.elements::<Ref>() else {
            return Err(lacks("its JVMCI configuration"));
        };
        for field in fields.elements::<Ref>() {
            let name = field.get_ref(Field::Name).text();
            let (address, value) = (field.get(Field::Address), field.get_ref(Field::Value).get(Field::Value));
            if address == 0 {
                self.offsets.insert(name, field.get(Field::Offset) as usize);
                continue;
            }
            if let Some(stub) = name.strip_prefix("StubRoutines::_")
                && value != 0
                && field.get_ref(Field::Type).text() == "address"
            {
                self.stubs.push((stub.into(), value));
            }
            self.values.insert(name.clone(), value as i64);
            self.addresses.insert(name, address as usize);
        }
        for pair in constants.elements::<Ref>().chunks_exact(2) {
            self.values.insert(pair[0].text(), pair[1].get(Field::Value) as i64);
        }
        let label =
            |method: &Ref| format!("{}.{}", method.get_ref(Field::Type).text(), method.get_ref(Field::Name).text());
        self.intrinsic_methods = intrinsics.elements::<Ref>().iter().map(label).collect();
        for pair in functions.elements::<Ref>().chunks_exact(2) {
            self.addresses.insert(pair[0].text(), pair[1].get(Field::Value) as usize);
        }
        Ok(())
    }

    pub fn offset(&self, name: &str) -> Found<usize> {
        self.offsets.get(name).copied().ok_or_else(|| lacks(name))
    }

    pub fn address(&self, name: &str) -> Found<Ptr> {
        self.addresses.get(name).map(|&address| Ptr(address)).ok_or_else(|| lacks(name))
    }

    pub fn value(&self, name: &str) -> Found<i64> {
        self.values.get(name).copied().ok_or_else(|| lacks(name))
    }

    pub fn size(&self, name: &str) -> Found<usize> {
        Ok(self.value(&format!("sizeof({name})"))? as usize)
    }

    /// A static of `CompilerToVM::Data`.
    pub fn data(&self, name: &str) -> Found<i64> {
        self.value(&format!("CompilerToVM::Data::{name}"))
    }

    /// The value of a boolean or integer option.
    pub fn flag(&self, name: &str) -> Found<i64> {
        match self.get_flag.object(&[Argument::Object(Ref::string(name.as_bytes()))]) {
            Ok(value) if value.class() == Class::Box => Ok(value.get(Field::Value) as i64),
            _ => Err(lacks(name)),
        }
    }

    /// Empty also for an option that this VM does not have.
    pub fn text_flag(&self, name: &str) -> String {
        match self.get_flag.object(&[Argument::Object(Ref::string(name.as_bytes()))]) {
            Ok(value) if value.class() == Class::String => value.text(),
            _ => String::new(),
        }
    }

    /// False also for an option that this VM does not have.
    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name).is_ok_and(|value| value != 0)
    }
}
