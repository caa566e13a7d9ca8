//! The patterns of the `[filter]` and `[record]` settings.

use std::fmt::{self, Display};
use std::str::FromStr;

use wildmatch::WildMatch;

/// Matches names such as `java.lang.String::indexOf(II)I`, with `*` and `?`. The descriptor may be left out.
/// HotSpot's own spelling, `java/lang/String.indexOf`, is as good.
#[derive(Clone, Debug)]
pub struct MethodPattern {
    text: String,
    matcher: WildMatch,
}

impl MethodPattern {
    pub fn any_matches(patterns: &[Self], method: &str) -> bool {
        if patterns.is_empty() {
            return false;
        }
        let with_colons = method.replace('/', ".");
        let with_dot = with_colons.replacen("::", ".", 1);
        patterns.iter().any(|pattern| pattern.matches(&with_colons) || pattern.matches(&with_dot))
    }

    fn matches(&self, method: &str) -> bool {
        let without_descriptor = method.rsplit_once('(').map_or(method, |(name, _)| name);
        self.matcher.matches(without_descriptor) || self.matcher.matches(method)
    }
}

impl Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for MethodPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pattern = text.replace('/', ".");
        let name = text.split('(').next().unwrap_or_default();
        let is_stray = |character: char| character.is_whitespace() || "\"'[]".contains(character);
        let has_empty_part = name.split("::").any(str::is_empty);
        let has_parts = name.contains("::") || name.contains('*') || name.contains('/') && name.contains('.');
        if !has_parts || has_empty_part || name.contains(is_stray) || !has_whole_descriptor(&pattern) {
            return Err(format!(
                "{text:?} can match no method; write it like java.lang.String::indexOf, \
                 java.lang.String::indexOf(I)I or java.util.*"
            ));
        }
        Ok(Self { text: text.into(), matcher: WildMatch::new(&pattern) })
    }
}

/// Parameters as Java source has them, such as `(int)`, lack the result.
fn has_whole_descriptor(pattern: &str) -> bool {
    let Some((_, descriptor)) = pattern.split_once('(') else { return true };
    descriptor.ends_with('*') || descriptor.split_once(')').is_some_and(|(_, result)| !result.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_method_matches_it_and_no_other() {
        for text in [
            "java.lang.String::concat",
            "java/lang/String::concat",
            "java/lang/String.concat",
            "java/lang/Str*.con*",
            "java/lang/String.concat(Ljava/lang/String;)Ljava/lang/String;",
            "java.lang.String::concat(Ljava/lang/String;)*",
            "*::concat(Ljava.lang.String;)Ljava.lang.String;",
        ] {
            let patterns = [text.parse().unwrap()];
            let matches = |method| MethodPattern::any_matches(&patterns, method);
            assert!(matches("java.lang.String::concat(Ljava/lang/String;)Ljava/lang/String;"), "{text}");
            assert!(!matches("java.lang.String::length()I"), "{text}");
        }
    }

    #[test]
    fn what_can_match_nothing_is_refused() {
        for text in ["String.indexOf", "java/lang/String", "a.* b.*", "\"a.*", "[a.*", "a.B::", "::f", "a.B::f(int)"] {
            assert!(text.parse::<MethodPattern>().is_err(), "{text}");
        }
    }
}
