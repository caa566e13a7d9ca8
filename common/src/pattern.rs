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
    /// One that HotSpot has accepted, where a dot, space or comma may stand for `::`, and a descriptor may be cut short.
    pub fn of_hotspot(text: &str) -> Self {
        let (name, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let words: Vec<&str> = name.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let rest = if descriptor.is_empty() { "" } else { "*" };
        let pattern = format!("{}{}{rest}", words.join("."), descriptor.trim_end()).replace('/', ".");
        Self { text: text.into(), matcher: WildMatch::new(&pattern) }
    }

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
        let is_stray = |character: char| character.is_whitespace() || "\"'[];,#)".contains(character);
        let is_bad_part = |part: &str| part.contains(':') || part.split(['.', '/']).any(str::is_empty);
        let has_bad_part = name.split("::").count() > 2 || name.split("::").any(is_bad_part);
        let has_parts = name.contains("::") || name.contains('*') || name.contains('/') && name.contains('.');
        if !has_parts || has_bad_part || name.contains(is_stray) || !may_match_a_descriptor(&pattern[name.len()..]) {
            return Err(format!(
                "{text:?} can match no method; write it like java.lang.String::indexOf, \
                 java.lang.String::indexOf(I)I or java.util.*"
            ));
        }
        Ok(Self { text: text.into(), matcher: WildMatch::new(&pattern) })
    }
}

/// Follows a descriptor's grammar up to the first wildcard, so parameters as in Java source, `(int)`, fail.
fn may_match_a_descriptor(pattern: &str) -> bool {
    let Some(mut rest) = pattern.strip_prefix('(') else { return true };
    let mut is_result = false;
    loop {
        let mut characters = rest.chars();
        let first = characters.next();
        rest = characters.as_str();
        match first {
            Some('*' | '?') => return true,
            Some('[') => continue,
            Some(')') if !is_result => {
                is_result = true;
                continue;
            }
            Some('L') => match rest.split_once(';') {
                Some((class, after)) if !class.contains(['*', '?']) => rest = after,
                _ => return rest.contains(['*', '?']),
            },
            Some('B' | 'C' | 'D' | 'F' | 'I' | 'J' | 'S' | 'Z') => {}
            Some('V') if is_result => {}
            _ => return false,
        }
        if is_result {
            return rest.chars().all(|character| character == '*');
        }
    }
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
        for text in ["a.B::f(int)long", "a.B::f(I)", "a.B::f(I)VV", "a.*;b.*", "a.B:f*", "a.B#f*", "a..*", "a.B::f::*"]
        {
            assert!(text.parse::<MethodPattern>().is_err(), "{text}");
        }
        for text in ["*", "*.*", "a.B::<init>()V", "a.B::f([[JLa/*;)?", "a.B::f(*", "a.B$*::f(Z)[La.B;"] {
            assert!(text.parse::<MethodPattern>().is_ok(), "{text}");
        }
    }
}
