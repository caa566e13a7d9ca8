//! Takes words, numbers and signs off the front of a text.

use std::str::FromStr;

use super::Text;

/// The error says what was expected, and where.
pub type Parsed<T> = Result<T, String>;

#[derive(Clone)]
pub struct Reader<'a> {
    rest: &'a str,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start() }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn expected(&self, what: &str) -> String {
        format!("expected {what} at `{}`", self.rest.chars().take(40).collect::<String>())
    }

    /// Takes the token if it comes next, and is not just the start of a longer word.
    pub fn accept(&mut self, token: &str) -> bool {
        let Some(after) = self.rest.strip_prefix(token) else { return false };
        if token.ends_with(is_in_word) && after.starts_with(is_in_word) {
            return false;
        }
        self.rest = after.trim_start();
        true
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end")) }
    }

    /// Takes nothing if no such thing comes next.
    pub fn optional<T: Text>(&mut self) -> Option<T> {
        let mut attempt = self.clone();
        let found = T::read(&mut attempt).ok()?;
        *self = attempt;
        Some(found)
    }

    /// One of a list, with its comma.
    pub fn item<T: Text>(&mut self) -> Parsed<T> {
        let item = T::read(self)?;
        self.accept(",");
        Ok(item)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.parse_while(|character| character.is_ascii_digit() || character == '-')
    }

    pub fn number_after<T: FromStr>(&mut self, prefix: &str) -> Parsed<T> {
        self.rest = self.rest.strip_prefix(prefix).ok_or_else(|| self.expected(prefix))?;
        self.parse_while(|character| character.is_ascii_digit())
    }

    /// Up to the next space, comma or bracket.
    pub fn token<T: FromStr>(&mut self) -> Parsed<T> {
        self.parse_while(|character| !character.is_whitespace() && !",()[]{}".contains(character))
    }

    fn parse_while<T: FromStr>(&mut self, belongs: impl Fn(char) -> bool) -> Parsed<T> {
        let (token, after) = self.rest.split_at(self.rest.find(|it| !belongs(it)).unwrap_or(self.rest.len()));
        let parsed = token.parse().map_err(|_| self.expected(std::any::type_name::<T>()))?;
        self.rest = after.trim_start();
        Ok(parsed)
    }

    pub fn string(&mut self) -> Parsed<String> {
        let quoted = self.rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (quoted, after) = quoted.ok_or_else(|| self.expected("a string"))?;
        let mut parts = quoted.split("\\u{");
        let mut string = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (digits, plain) = part.split_once('}').unwrap_or_default();
            let character = u32::from_str_radix(digits, 16).ok().and_then(char::from_u32);
            string.push(character.ok_or_else(|| self.expected("a valid escape"))?);
            string += plain;
        }
        self.rest = after.trim_start();
        Ok(string)
    }
}

#[test]
fn any_string_comes_back() {
    let string = String::from("a \"b\" \\u{41}\n\0é");
    assert_eq!(String::read(&mut Reader::new(&string.text())), Ok(string));
}
