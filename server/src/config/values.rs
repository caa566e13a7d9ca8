//! The kinds of value that settings have, each parsed from text.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use bytesize::ByteSize;
use jitserver_compiler::{Pass, Stress};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::FactKind;

/// The libraries' own complaints do not say what would be right.
fn hinting<T, E: Error>(result: Result<T, E>, hint: &str) -> Result<T, E> {
    result.map_err(|error| E::custom(format!("{error}; write {hint}")))
}

/// A number without a unit is bytes, but one below this was meant as something larger.
const SMALLEST_BARE_SIZE: u64 = 64 << 10;
/// No class table, method or message is smaller.
const SMALLEST_SIZE: ByteSize = ByteSize::kib(1);

pub fn size<'de, D: Deserializer<'de>>(from: D) -> Result<ByteSize, D::Error> {
    let text = String::deserialize(from)?;
    let text = text.trim();
    if text.parse().is_ok_and(|bytes: f64| bytes < SMALLEST_BARE_SIZE as f64) {
        let example = if text.parse().is_ok_and(|number: f64| number > 0.0) { text } else { "512" };
        return Err(D::Error::custom(format!("{text} bytes cannot work; write the unit, as in \"{example}MiB\"")));
    }
    let size = match text.parse() {
        Ok(size) if size >= SMALLEST_SIZE => Ok(size),
        Ok(_) => Err(format!("{text} is too little to work")),
        Err(_) => Err(format!("{text:?} is no size")),
    };
    hinting(size.map_err(D::Error::custom), "a size such as \"512MiB\"")
}

pub fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<std::time::Duration, D::Error> {
    hinting(humantime_serde::deserialize(from), "one such as \"30s\"")
}

/// `7`, `1-100` or `100-`, both ends included.
#[derive(Clone, Debug, PartialEq)]
pub struct Ordinals(pub RangeInclusive<u64>);

impl Display for Ordinals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.0.start(), self.0.end())
    }
}

impl FromStr for Ordinals {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let last = if last.is_empty() { Ok(u64::MAX) } else { last.trim().parse() };
        match (first.trim().parse(), last) {
            (Ok(first), Ok(last)) if first <= last => Ok(Self(first..=last)),
            _ => Err(format!("{text:?} is not a range such as 7, 1-100 or 100-")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassName(pub Pass);

impl Display for PassName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

impl FromStr for PassName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(Pass::ALL.iter().copied().filter(|pass| pass.is_optional()), Pass::name, text).map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StressMode(pub Stress);

impl Display for StressMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

impl FromStr for StressMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(Stress::ALL.iter().copied(), Stress::name, text).map(Self)
    }
}

pub fn one_of<T: Copy>(all: impl Iterator<Item = T>, name: fn(T) -> &'static str, text: &str) -> Result<T, String> {
    let mut names = Vec::new();
    for candidate in all {
        if name(candidate) == text {
            return Ok(candidate);
        }
        names.push(name(candidate));
    }
    Err(format!("{text:?} is not one of {}", names.join(", ")))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CacheName(pub FactKind);

impl Display for CacheName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

impl FromStr for CacheName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(FactKind::cached(), FactKind::name, text).map(Self)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Display for LogFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Json => "json",
        })
    }
}

impl FromStr for LogFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let format = [Self::Text, Self::Json].into_iter().find(|format| format.to_string().eq_ignore_ascii_case(text));
        format.ok_or_else(|| format!("{text:?} is neither text nor json"))
    }
}

pub mod text {
    use super::*;

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(source: D) -> Result<T, D::Error> {
        String::deserialize(source)?.trim().parse().map_err(D::Error::custom)
    }

    pub fn serialize<S: Serializer>(value: &impl Display, sink: S) -> Result<S::Ok, S::Error> {
        sink.collect_str(value)
    }
}

pub mod optional_text {
    use super::*;

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(source: D) -> Result<Option<T>, D::Error> {
        text::deserialize(source).map(Some)
    }

    pub fn serialize<S: Serializer>(value: &Option<impl Display>, sink: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(ToString::to_string).serialize(sink)
    }
}

/// An array, or one string with commas as a variable has it, with or without an array's brackets and quotes.
pub mod list {
    use super::*;

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(source: D) -> Result<Vec<T>, D::Error> {
        let value = config::Value::deserialize(source)?;
        let mut items = Vec::new();
        for element in value.clone().into_array().unwrap_or_else(|_| vec![value]) {
            let text = element.into_string().map_err(D::Error::custom)?;
            let items_text = inside(text.trim(), "[", "]");
            for item in items_text.split(',').map(unquoted).filter(|item| !item.is_empty()) {
                items.push(item.parse().map_err(D::Error::custom)?);
            }
        }
        Ok(items)
    }

    fn unquoted(item: &str) -> &str {
        inside(inside(item.trim(), "\"", "\""), "'", "'")
    }

    fn inside<'a>(text: &'a str, opening: &str, closing: &str) -> &'a str {
        text.strip_prefix(opening).and_then(|rest| rest.strip_suffix(closing)).unwrap_or(text)
    }

    pub fn serialize<S: Serializer>(items: &[impl Display], sink: S) -> Result<S::Ok, S::Error> {
        sink.collect_seq(items.iter().map(ToString::to_string))
    }
}
