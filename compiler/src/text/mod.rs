//! The text form of facts and graphs, for `jitserver replay` and the text tests. Only tests read it back.
//!
//! A variant is `Name`, `Name(a, b)` or `Name { key=value flag }`. A record leaves out what is zero, false or empty.
//! The macros name every field and variant, so a type that grows does not build until its text form has grown too.

mod basic;
#[cfg(test)]
mod reader;

#[cfg(test)]
pub use reader::{Parsed, Reader};

pub trait Text: Sized {
    fn text(&self) -> String;

    /// Whether a record leaves it out.
    fn is_blank(&self) -> bool {
        false
    }

    fn as_field(&self, name: &str) -> String {
        format!("{name}={}", self.text())
    }

    #[cfg(test)]
    fn read(input: &mut Reader) -> Parsed<Self>;

    #[cfg(test)]
    fn blank() -> Option<Self> {
        None
    }

    #[cfg(test)]
    fn read_field(input: &mut Reader, name: &str) -> Parsed<Self> {
        if input.accept(&format!("{name}=")) {
            return Self::read(input);
        }
        Self::blank().ok_or_else(|| input.expected(&format!("{name}=")))
    }
}

/// The fields that are not blank, in braces.
macro_rules! fields_text {
    ($($field:ident),*) => {{
        let mut text = String::from("{");
        $(if !$field.is_blank() {
            text += " ";
            text += &$field.as_field(stringify!($field));
        })*
        text + " }"
    }};
}

#[cfg(test)]
macro_rules! read_fields {
    ($input:ident, $($field:ident),*) => {
        $input.expect("{")?;
        $(let $field = Text::read_field($input, stringify!($field))?;)*
        $input.expect("}")?;
    };
}

macro_rules! text_records {
    ($($name:ident { $($field:ident),* $(,)? })*) => {$(
        impl Text for $name {
            fn text(&self) -> String {
                let Self { $($field),* } = self;
                fields_text!($($field),*)
            }

            fn is_blank(&self) -> bool {
                $(self.$field.is_blank())&&*
            }

            #[cfg(test)]
            fn read(input: &mut Reader) -> Parsed<Self> {
                read_fields!(input, $($field),*);
                Ok(Self { $($field),* })
            }

            #[cfg(test)]
            fn blank() -> Option<Self> {
                Some(Self { $($field: Text::blank()?),* })
            }
        }
    )*};
}

macro_rules! text_enums {
    ($($name:ident { $($variant:ident $(($($position:ident),*))? $({ $($field:ident),* })?),* $(,)? })*) => {$(
        impl Text for $name {
            fn text(&self) -> String {
                match self {
                    $(Self::$variant $(($($position),*))? $({ $($field),* })? => {
                        String::from(stringify!($variant))
                            $(+ "(" + &[$($position.text()),*].join(", ") + ")")?
                            $(+ " " + &fields_text!($($field),*))?
                    })*
                }
            }

            #[cfg(test)]
            fn read(input: &mut Reader) -> Parsed<Self> {
                $(if input.accept(stringify!($variant)) {
                    $(
                        input.expect("(")?;
                        $(let $position = input.item()?;)*
                        input.expect(")")?;
                    )?
                    $(read_fields!(input, $($field),*);)?
                    return Ok(Self::$variant $(($($position),*))? $({ $($field),* })?);
                })*
                Err(input.expected(concat!("a variant of ", stringify!($name))))
            }
        }
    )*};
}

/// For numbers that are written after a prefix, as in `class#7`.
macro_rules! text_ids {
    ($($name:ident: $prefix:literal, $to_number:expr, $from_number:expr;)*) => {$(
        impl Text for $name {
            fn text(&self) -> String {
                format!("{}{}", $prefix, $to_number(*self))
            }

            #[cfg(test)]
            fn read(input: &mut Reader) -> Parsed<Self> {
                let id: Option<Self> = $from_number(input.number_after($prefix)?).into();
                id.ok_or_else(|| input.expected("an id other than 0 before that"))
            }
        }
    )*};
}
