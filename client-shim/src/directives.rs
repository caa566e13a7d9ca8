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
enum Json {
    Flag(bool),
    Text(String),
    List(Vec<Json>),
    /// A key may come several times.
    Object(#[serde(with = "tuple_vec_map")] Vec<(String, Json)>),
    Other(serde::de::IgnoredAny),
}

impl Json {
    /// A list's items, or else the value alone.
    fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(|item| if let Self::Text(text) = item { Some(&**text) } else { None })
    }

    fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }
}

impl Directives {
    pub fn read(file: &Path) -> Result<Self, String> {
        Self::parse(&std::fs::read_to_string(file).map_err(|error| error.to_string())?)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let file: Json = json5::from_str(text).map_err(|error| error.to_string())?;
        Ok(Self(file.items().iter().filter_map(Directive::of).collect()))
    }

    /// The one for a compilation of this method.
    pub fn for_root(&self, name: impl FnOnce() -> String) -> Option<&Directive> {
        if self.0.is_empty() {
            return None;
        }
        let name = name();
        self.0.iter().find(|directive| MethodPattern::any_matches(&directive.methods, &name))
    }
}

impl Directive {
    /// None unless it is enabled for C2, as any option for C2 does by default.
    fn of(entry: &Json) -> Option<Self> {
        let mut directive = Self { methods: Vec::new(), excludes: false, callees: Vec::new() };
        let mut has_options = false;
        let mut enable = None;
        let members = entry.members().iter().flat_map(|member| {
            if member.0.eq_ignore_ascii_case("c2") { member.1.members() } else { std::slice::from_ref(member) }
        });
        for (key, value) in members {
            let key = key.to_lowercase();
            has_options |= !matches!(&*key, "match" | "c1");
            match (&*key, value) {
                ("match", _) => directive.methods.extend(value.texts().map(MethodPattern::of_hotspot)),
                ("enable", &Json::Flag(is_on)) => enable = Some(is_on),
                ("exclude", &Json::Flag(is_on)) => directive.excludes = is_on,
                ("inline", _) => directive.callees.extend(value.texts().map(|rule| {
                    (MethodPattern::of_hotspot(rule.trim_start_matches(['+', '-'])), rule.starts_with('+'))
                })),
                _ => {}
            }
        }
        if enable.unwrap_or(has_options) { Some(directive) } else { None }
    }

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
            { Match: "a.B::f", match: ["Main run("], C2: { exclude: true, }, c2: { MaxNodeLimit: 9 }, },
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
