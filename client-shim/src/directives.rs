//! What `-XX:CompilerDirectivesFile` tells C2. HotSpot itself gives a JVMCI compiler the part for C1.

use std::path::Path;

use jitserver_common::pattern::MethodPattern;
use serde::Deserialize;

#[derive(Default)]
pub struct Directives(Vec<Directive>);

pub struct Directive {
    methods: Vec<MethodPattern>,
    pub excludes: bool,
    /// Whether to inline each. As in HotSpot, the first that matches counts.
    callees: Vec<(MethodPattern, bool)>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMore<T> {
    More(Vec<T>),
    One(T),
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "match")]
    methods: OneOrMore<String>,
    #[serde(default)]
    c2: Options,
    #[serde(default, rename = "c1")]
    _c1: Option<serde::de::IgnoredAny>,
    #[serde(flatten)]
    both: Options,
}

#[derive(Default, Deserialize)]
struct Options {
    #[serde(rename = "Enable")]
    enable: Option<bool>,
    #[serde(rename = "Exclude")]
    exclude: Option<bool>,
    inline: Option<OneOrMore<String>>,
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

impl<T> OneOrMore<T> {
    fn all(self) -> Vec<T> {
        match self {
            Self::More(all) => all,
            Self::One(one) => vec![one],
        }
    }
}

impl Options {
    fn says_anything(&self) -> bool {
        self.exclude.is_some() || self.inline.is_some() || !self.others.is_empty()
    }
}

impl Directives {
    pub fn read(file: &Path) -> Result<Self, String> {
        Self::parse(&std::fs::read_to_string(file).map_err(|error| error.to_string())?)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let entries: OneOrMore<Entry> = json5::from_str(text).map_err(|error| error.to_string())?;
        let directive = |Entry { methods, c2, both, .. }| {
            let is_enabled = c2.enable.or(both.enable).unwrap_or(c2.says_anything() || both.says_anything());
            let rules = [both.inline, c2.inline].into_iter().flatten().flat_map(OneOrMore::all);
            let callee =
                |rule: String| (MethodPattern::of_hotspot(rule.trim_start_matches(['+', '-'])), rule.starts_with('+'));
            is_enabled.then(|| Directive {
                methods: methods.all().iter().map(|text| MethodPattern::of_hotspot(text)).collect(),
                excludes: c2.exclude.or(both.exclude).unwrap_or(false),
                callees: rules.map(callee).collect(),
            })
        };
        Ok(Self(entries.all().into_iter().filter_map(directive).collect()))
    }

    /// The one for a compilation of this method.
    pub fn for_root(&self, name: impl FnOnce() -> String) -> Option<&Directive> {
        let name = (!self.0.is_empty()).then(name)?;
        self.0.iter().find(|directive| MethodPattern::any_matches(&directive.methods, &name))
    }
}

impl Directive {
    pub fn forces_inlining(&self) -> bool {
        self.callees.iter().any(|rule| rule.1)
    }

    /// None if the compiler may choose.
    pub fn inlines(&self, callee: &str) -> Option<bool> {
        self.callees
            .iter()
            .find(|rule| MethodPattern::any_matches(std::slice::from_ref(&rule.0), callee))
            .map(|rule| rule.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_directive_that_says_anything_to_c2_counts() {
        let text = r#"[
            { match: "a/B.*", c1: { Exclude: true } },  // not for us
            { match: ["a.B::f", "Main.run()V"], c2: { Exclude: true, }, },
            { match: "a/B.g", PrintInlining: true },
            { match: "a/*.*", inline: "-*.small", c2: { inline: ["+a/C.*"] } },
        ]"#;
        let directives = Directives::parse(text).unwrap();
        let of = |name: &str| directives.for_root(|| name.into());
        let excluded = ["a/B::f()V", "Main::run()V", "a/B::g()V", "a/B::h()V"].map(|name| of(name).unwrap().excludes);
        assert_eq!(excluded, [true, true, false, false]);
        assert!(of("b/B::f()V").is_none() && !of("a/B::g()V").unwrap().forces_inlining());
        let inlined =
            ["a/C::small()V", "a/C::large()V", "a/D::f()V"].map(|name| of("a/B::h()V").unwrap().inlines(name));
        assert_eq!(inlined, [Some(false), Some(true), None]);
    }
}
