//! Finds variables that were meant as settings but are none, since a setting that is dropped may be one that protects.

use anyhow::{Result, bail};

use super::Config;

/// They may stand in the same environment, and some are but an underscore from a key.
const SHIM_VARIABLES: [&str; 4] =
    ["JITSERVER_TLS_CA", "JITSERVER_TLS_CERT", "JITSERVER_TLS_KEY", "JITSERVER_ALLOW_PLAINTEXT"];

const FILE_VARIABLE: &str = "JITSERVER_CONFIG";

pub fn check_spelling<'a>(names: impl Iterator<Item = &'a str>, has_file: bool) -> Result<()> {
    let keys = Key::all();
    for name in names {
        let capitals = name.to_uppercase();
        let is_right = keys.iter().any(|key| key.variable() == capitals);
        if is_right || SHIM_VARIABLES.contains(&name) || is_of_kubernetes(name) {
            continue;
        }
        // With a file, such a variable may be the operator's own way to name it.
        if !has_file && name != FILE_VARIABLE && resembles_file_variable(name) {
            bail!("the variable {name} is no setting; to name a file of settings, write {FILE_VARIABLE}");
        }
        let candidates = keys.iter().filter_map(|key| Some((key.distance(&capitals)?, key)));
        if let Some((_, key)) = candidates.min_by_key(|(distance, _)| *distance) {
            bail!("the variable {name} is no setting; for {}.{} write {}", key.section, key.name, key.variable());
        }
    }
    Ok(())
}

fn resembles_file_variable(name: &str) -> bool {
    let typed = letters(name);
    let stem = typed.strip_suffix("FILE").or(typed.strip_suffix("PATH")).unwrap_or(&typed);
    strsim::damerau_levenshtein(stem, &letters(FILE_VARIABLE)) <= 2
}

/// A pod gets these for each Service, whatever its name.
fn is_of_kubernetes(name: &str) -> bool {
    name.ends_with("_PORT") || name.contains("_PORT_") || name.ends_with("_SERVICE_HOST")
}

struct Key {
    section: String,
    name: String,
}

impl Key {
    fn all() -> Vec<Self> {
        // Unlike TOML, JSON keeps the keys that have no value.
        let sections = serde_json::to_value(Config::default()).expect("the defaults can be written");
        let mut keys = Vec::new();
        for (section, settings) in sections.as_object().into_iter().flatten() {
            for (name, _) in settings.as_object().into_iter().flatten() {
                keys.push(Self { section: section.clone(), name: name.clone() });
            }
        }
        keys
    }

    fn variable(&self) -> String {
        format!("JITSERVER__{}__{}", self.section, self.name).to_uppercase()
    }

    /// In slips of the hand, apart from punctuation. None for a variable that is too far off to be meant for this key.
    fn distance(&self, variable: &str) -> Option<usize> {
        let typed = letters(variable);
        // One word alone, as in JITSERVER_DIR, may be anybody's.
        let is_distinct = self.name.contains('_') || self.name == "listen";
        if is_distinct && typed == letters(&format!("JITSERVER{}", self.name)) {
            return Some(0);
        }
        if is_distinct
            && typed.starts_with("JITSERVER")
            && typed.contains(&letters(&format!("{}{}", self.section, self.name)))
        {
            return Some(1);
        }
        let most_slips = if self.section.len() + self.name.len() < 10 { 1 } else { 2 };
        let slips = strsim::damerau_levenshtein(&typed, &letters(&self.variable()));
        (slips <= most_slips).then_some(slips)
    }
}

fn letters(name: &str) -> String {
    name.to_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "")
}
