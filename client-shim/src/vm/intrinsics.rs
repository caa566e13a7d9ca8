//! What the JVM's options say of its intrinsics.

use std::ffi::CStr;

use rustc_hash::FxHashSet;

use super::config::{Config, Found, library_path};
use super::hotspot as hs;
use super::memory::Offset;
use super::{Method, Unsupported};

/// HotSpot has the names that its options take in one constant, by rising id, and does not publish that.
const FIRST_NAMES: &[u8] = b"_hashCode\0_getClass\0";

pub(super) struct Intrinsics {
    id_offset: Offset<hs::Method, u16>,
    blackhole: Option<u16>,
    disabled: FxHashSet<u16>,
}

impl Intrinsics {
    pub fn read(config: &Config) -> Found<Self> {
        let ids = || (1..).zip(&config.intrinsic_methods);
        let names = disabled_names(&config.text_flag("ControlIntrinsic"), &config.text_flag("DisableIntrinsic"));
        let mut disabled = FxHashSet::default();
        if config.flag("InlineNatives").is_ok_and(|is_on| is_on == 0) {
            // The VM keeps those of method handles, without which no such call could be inlined.
            disabled.extend(ids().filter(|(_, method)| !method.starts_with("java/lang/invoke/")).map(|(id, _)| id));
        } else if !names.is_empty() {
            let unreadable = |why| Unsupported(format!("it disables intrinsics, whose names cannot be read: {why}"));
            let library = std::fs::read(library_path()?).map_err(|error| unreadable(error.to_string()))?;
            let start =
                memchr::memmem::find(&library, FIRST_NAMES).ok_or_else(|| unreadable("none is there".into()))?;
            let all = library[start..].split_inclusive(|&byte| byte == 0).map(CStr::from_bytes_with_nul);
            let is_named = |name: &CStr| name.to_str().is_ok_and(|name| names.contains(name));
            disabled.extend(ids().zip(all).filter(|(_, name)| name.is_ok_and(is_named)).map(|((id, _), _)| id));
        }
        let blackhole = ids().find(|(_, method)| method.ends_with(".<blackhole>")).map(|(id, _)| id);
        // SAFETY: it is a `u2`.
        let id_offset = unsafe { config.field("Method::_intrinsic_id")? };
        Ok(Self { id_offset, blackhole, disabled })
    }
}

/// In `ControlIntrinsic` the last word on a name counts, and `DisableIntrinsic` overrules it.
fn disabled_names(control: &str, disable: &str) -> FxHashSet<String> {
    const SEPARATORS: [char; 3] = [',', '\n', ' '];
    let mut names = FxHashSet::default();
    for word in control.split(SEPARATORS) {
        match word.split_at_checked(1) {
            Some(("-", name)) => _ = names.insert(name.to_owned()),
            Some(("+", name)) => _ = names.remove(name),
            _ => {}
        }
    }
    names.extend(disable.split(SEPARATORS).filter(|name| !name.is_empty()).map(str::to_owned));
    names
}

impl Method<'_> {
    fn intrinsic_id(self) -> u16 {
        self.ptr.read(self.scope.vm.intrinsics.id_offset)
    }

    /// C1 marks it so when it first meets it.
    pub fn is_blackhole(self) -> bool {
        self.scope.vm.intrinsics.blackhole == Some(self.intrinsic_id())
    }

    /// A native method to which an agent has given a body keeps its annotation, but loses its id.
    pub fn is_disabled_intrinsic(self) -> bool {
        match self.intrinsic_id() {
            0 => self.is_intrinsic_candidate(),
            id => self.scope.vm.intrinsics.disabled.contains(&id),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_options_combine_as_in_hotspot() {
        let mut names = Vec::from_iter(disabled_names("-_dabs,+_dabs,-_dsin\n+_dcos", "_dcos,_clone"));
        names.sort();
        assert_eq!(names, ["_clone", "_dcos", "_dsin"]);
        assert!(disabled_names("", "").is_empty());
    }
}
