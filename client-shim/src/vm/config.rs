//! All that HotSpot publishes of itself, by name: JVMCI's configuration and the serviceability agent's tables.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::Unsupported;
use super::memory::{CText, Link, Nullable, Offset, Ptr};
use super::native_call::Text;
use super::natives::{GetFlagValue, ReadConfiguration};
use super::peer::{Class, Field, Frame, Ref};

pub(super) type Found<T> = Result<T, Unsupported>;

pub(super) struct Config<'f> {
    frame: &'f Frame,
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
    get_flag: GetFlagValue,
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

/// An entry of one of the agent's tables.
enum Entry {}

/// # Safety
/// The name is that of a variable of eight bytes.
unsafe fn exported_number(name: &CStr) -> Found<usize> {
    // SAFETY: the caller vouches for it.
    Ok(unsafe { Ptr::<usize>::new(symbol(name)?) }.get())
}

/// # Safety
/// The name is that of the offset of a `T`, and that is used only with the entries of its own table.
unsafe fn exported_offset<T>(name: &CStr) -> Found<Offset<Entry, T>> {
    // SAFETY: the caller vouches for it.
    Ok(unsafe { Offset::new(exported_number(name)?) })
}

/// Each with the name of its type. A null name ends the table.
///
/// # Safety
/// The three names belong to one table.
unsafe fn entries(table: &CStr, stride: &CStr, type_name: &CStr) -> Found<Vec<(Ptr<'static, Entry>, String)>> {
    let mut entries = Vec::new();
    // SAFETY: the caller vouches for the names, and the table is static.
    unsafe {
        let type_name = exported_offset::<Nullable<CText>>(type_name)?;
        let mut entry = Ptr::new(exported_number(table)?);
        let stride = exported_number(stride)?;
        while let Some(name) = entry.try_follow(type_name) {
            entries.push((entry, name.text()));
            entry = Ptr::new(entry.address() + stride);
        }
    }
    Ok(entries)
}

impl<'f> Config<'f> {
    pub fn read(frame: &'f Frame, check_version: impl FnOnce(u32) -> Found<()>) -> Found<Self> {
        let mut config = Self::read_agent_part(frame, check_version)?;
        config.read_jvmci_tables()?;
        Ok(config)
    }

    /// It has the version, which comes first since the natives of a JDK that we do not know may not be called.
    pub fn read_agent_part(frame: &'f Frame, check_version: impl FnOnce(u32) -> Found<()>) -> Found<Self> {
        let mut config = Self {
            frame,
            version: 0,
            offsets: FxHashMap::default(),
            addresses: FxHashMap::default(),
            values: FxHashMap::default(),
            stubs: Vec::new(),
            intrinsic_methods: Vec::new(),
            get_flag: GetFlagValue::find(false)?,
        };
        config.read_agent_tables()?;
        let version = config.address("Abstract_VM_Version::_vm_major_version")?;
        // SAFETY: it is a static `int`.
        config.version = unsafe { Ptr::<u32>::new(version) }.get();
        check_version(config.version)?;
        Ok(config)
    }

    fn read_agent_tables(&mut self) -> Found<()> {
        // SAFETY: the types are those of `VMStructEntry`.
        unsafe {
            let field_name = exported_offset::<Link<CText>>(c"gHotSpotVMStructEntryFieldNameOffset")?;
            let is_static = exported_offset::<i32>(c"gHotSpotVMStructEntryIsStaticOffset")?;
            let offset = exported_offset::<usize>(c"gHotSpotVMStructEntryOffsetOffset")?;
            let address = exported_offset::<usize>(c"gHotSpotVMStructEntryAddressOffset")?;
            let fields = entries(
                c"gHotSpotVMStructs",
                c"gHotSpotVMStructEntryArrayStride",
                c"gHotSpotVMStructEntryTypeNameOffset",
            )?;
            for (entry, type_name) in fields {
                let name = format!("{type_name}::{}", entry.follow(field_name).text());
                match entry.read(is_static) {
                    0 => self.offsets.insert(name, entry.read(offset)),
                    _ => self.addresses.insert(name, entry.read(address)),
                };
            }
        }
        // SAFETY: the types are those of `VMTypeEntry`.
        unsafe {
            let size = exported_offset::<i64>(c"gHotSpotVMTypeEntrySizeOffset")?;
            let types =
                entries(c"gHotSpotVMTypes", c"gHotSpotVMTypeEntryArrayStride", c"gHotSpotVMTypeEntryTypeNameOffset")?;
            for (entry, type_name) in types {
                self.values.insert(format!("sizeof({type_name})"), entry.read(size));
            }
        }
        Ok(())
    }

    fn read_jvmci_tables(&mut self) -> Found<()> {
        let tables =
            ReadConfiguration::find(false)?.call(self.frame).map_err(|thrown| Unsupported(thrown.to_string()))?;
        let &[fields, constants, functions, _, intrinsics, ..] = tables.references() else {
            return Err(lacks("its JVMCI configuration"));
        };
        for field in fields.references() {
            let name = field.get_ref(Field::Name).text();
            let address = field.get(Field::Address);
            let value = field.get_ref(Field::Value).get(Field::Value);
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
        for pair in constants.references().chunks_exact(2) {
            self.values.insert(pair[0].text(), pair[1].get(Field::Value) as i64);
        }
        let label =
            |method: &Ref| format!("{}.{}", method.get_ref(Field::Type).text(), method.get_ref(Field::Name).text());
        self.intrinsic_methods = intrinsics.references().iter().map(label).collect();
        for pair in functions.references().chunks_exact(2) {
            self.addresses.insert(pair[0].text(), pair[1].get(Field::Value) as usize);
        }
        Ok(())
    }

    pub fn offset(&self, name: &str) -> Found<usize> {
        self.offsets.get(name).copied().ok_or_else(|| lacks(name))
    }

    /// # Safety
    /// The field of that name is an `S`'s, and a `T`.
    pub unsafe fn field<S, T>(&self, name: &str) -> Found<Offset<S, T>> {
        // SAFETY: the caller vouches for the types.
        Ok(unsafe { Offset::new(self.offset(name)?) })
    }

    pub fn address(&self, name: &str) -> Found<usize> {
        self.addresses.get(name).copied().ok_or_else(|| lacks(name))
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
        match self.get_flag.call(self.frame, Text(name.as_bytes())) {
            Ok(value) if value.class() == Class::Box => Ok(value.get(Field::Value) as i64),
            _ => Err(lacks(name)),
        }
    }

    /// Empty also for an option that this VM does not have.
    pub fn text_flag(&self, name: &str) -> String {
        match self.get_flag.call(self.frame, Text(name.as_bytes())) {
            Ok(value) if value.class() == Class::String => value.text(),
            _ => String::new(),
        }
    }

    /// False also for an option that this VM does not have.
    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name).is_ok_and(|value| value != 0)
    }
}
