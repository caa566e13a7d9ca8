//! Finds what a source file names at the root of its crate, or in a module around it.

/// `root_path` is `crate::` or the like. `depth` is the number of modules between that root and the file's items: 1 for
/// `a.rs` and `a/mod.rs`.
pub fn from_root(source: &str, root_path: &str, depth: usize) -> Vec<String> {
    let lines: Vec<&str> = source.lines().map(|line| line.split("//").next().unwrap_or_default()).collect();
    let code = lines.join("\n");
    let (outside_tests, in_tests) = code.split_once("\nmod tests {").unwrap_or((&code, ""));
    let mut names = Vec::new();
    for (text, depth) in [(outside_tests, depth), (in_tests, depth + 1)] {
        for prefix in [root_path.to_owned(), "super::".repeat(depth)] {
            for (start, _) in text.match_indices(&prefix) {
                names.extend(first_segments(&text[start + prefix.len()..]));
            }
        }
    }
    names
}

/// Of a path, or of each path in a group such as `{a::{b, c}, d}`.
fn first_segments(path: &str) -> Vec<String> {
    let Some(group) = path.strip_prefix('{') else { return vec![first_word(path)] };
    let mut names = vec![first_word(group)];
    let mut nesting = 0;
    for (index, character) in group.char_indices() {
        match character {
            '{' => nesting += 1,
            '}' if nesting == 0 => break,
            '}' => nesting -= 1,
            ',' if nesting == 0 => names.push(first_word(&group[index + 1..])),
            _ => {}
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn first_word(text: &str) -> String {
    text.trim_start().chars().take_while(|&it| it.is_alphanumeric() || it == '_' || it == '*').collect()
}

#[test]
fn every_form_of_import_is_found() {
    let source = "use crate::a::B;\nuse crate::{c::{D, E}, f,\n};\nuse super::own;\nuse super::super::g::H;\n\
                  fn i() { crate::j::k() } // crate::comment\nmod tests {\n use super::super::own;\n use crate::*;\n}";
    assert_eq!(from_root(source, "crate::", 2), ["a", "c", "f", "j", "g", "*"]);
    assert_eq!(from_root(source, "crate::j::", 2), ["k", "g"]);
}
