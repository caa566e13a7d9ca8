//! The text form of numbers, strings and collections.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::*;

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Text for $type {
            fn text(&self) -> String {
                self.to_string()
            }

            fn is_blank(&self) -> bool {
                *self == 0
            }

            #[cfg(test)]
            fn read(input: &mut Reader) -> Parsed<Self> {
                input.number()
            }

            #[cfg(test)]
            fn blank() -> Option<Self> {
                Some(0)
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, usize, i32, i64);

impl Text for bool {
    fn text(&self) -> String {
        self.to_string()
    }

    fn is_blank(&self) -> bool {
        !self
    }

    fn as_field(&self, name: &str) -> String {
        name.into()
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        if input.accept("true") { Ok(true) } else { input.expect("false").map(|()| false) }
    }

    #[cfg(test)]
    fn blank() -> Option<Self> {
        Some(false)
    }

    #[cfg(test)]
    fn read_field(input: &mut Reader, name: &str) -> Parsed<Self> {
        Ok(input.accept(name))
    }
}

macro_rules! strings {
    ($($type:ty),*) => {$(
        impl Text for $type {
            fn text(&self) -> String {
                let mut text = String::from('"');
                for character in self.chars() {
                    if character.is_control() || matches!(character, '"' | '\\') {
                        text.extend(character.escape_unicode());
                    } else {
                        text.push(character);
                    }
                }
                text + "\""
            }

            #[cfg(test)]
            fn read(input: &mut Reader) -> Parsed<Self> {
                input.string().map(Into::into)
            }
        }
    )*};
}
strings!(String, Box<str>, Arc<str>);

macro_rules! lists {
    ($($type:ty),*) => {$(
        impl<T: Text> Text for $type {
            fn text(&self) -> String {
                let items: Vec<String> = self.iter().map(T::text).collect();
                format!("[{}]", items.join(", "))
            }

            fn is_blank(&self) -> bool {
                self.is_empty()
            }

            #[cfg(test)]
            fn read(input: &mut Reader) -> Parsed<Self> {
                input.expect("[")?;
                let mut items = Vec::new();
                while !input.accept("]") {
                    items.push(input.item()?);
                }
                Ok(items.into())
            }

            #[cfg(test)]
            fn blank() -> Option<Self> {
                Some(Vec::new().into())
            }
        }
    )*};
}
lists!(Vec<T>, Box<[T]>, Arc<[T]>);

impl<T: Text> Text for Option<T> {
    fn text(&self) -> String {
        self.as_ref().map_or("_".into(), T::text)
    }

    fn is_blank(&self) -> bool {
        self.is_none()
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        if input.accept("_") { Ok(None) } else { T::read(input).map(Some) }
    }

    #[cfg(test)]
    fn blank() -> Option<Self> {
        Some(None)
    }
}

impl<T: Text> Text for Arc<T> {
    fn text(&self) -> String {
        T::text(self)
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        T::read(input).map(Arc::new)
    }
}

impl<A: Text, B: Text> Text for (A, B) {
    fn text(&self) -> String {
        format!("{}: {}", self.0.text(), self.1.text())
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        let first = A::read(input)?;
        input.expect(":")?;
        Ok((first, B::read(input)?))
    }
}

impl<V: Text + Copy> Text for BTreeMap<String, V> {
    fn text(&self) -> String {
        let entries: Vec<(String, V)> = self.iter().map(|(key, &value)| (key.clone(), value)).collect();
        entries.text()
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self> {
        Ok(Vec::<(String, V)>::read(input)?.into_iter().collect())
    }
}
