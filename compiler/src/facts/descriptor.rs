//! Method descriptors, and what each kind of value takes.

use smallvec::SmallVec;

use super::{Kind, MethodInfo};

impl Kind {
    /// The slots that it takes among the locals or on the operand stack.
    pub(crate) fn slots(self) -> usize {
        match self {
            Kind::Void => 0,
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }

    pub(crate) fn from_letter(letter: u8) -> Kind {
        match letter {
            b'V' => Kind::Void,
            b'Z' => Kind::Boolean,
            b'B' => Kind::Byte,
            b'C' => Kind::Char,
            b'S' => Kind::Short,
            b'I' => Kind::Int,
            b'J' => Kind::Long,
            b'F' => Kind::Float,
            b'D' => Kind::Double,
            _ => Kind::Object,
        }
    }

    /// The name of the class of arrays of this kind.
    pub(crate) fn array_name(self) -> &'static str {
        match self {
            Kind::Boolean => "[Z",
            Kind::Byte => "[B",
            Kind::Char => "[C",
            Kind::Short => "[S",
            Kind::Int => "[I",
            Kind::Long => "[J",
            Kind::Float => "[F",
            Kind::Double => "[D",
            Kind::Object | Kind::Void => "[Ljava/lang/Object;",
        }
    }
}

impl MethodInfo {
    /// The kinds of the arguments, the receiver first.
    pub(crate) fn argument_kinds(&self) -> SmallVec<[Kind; 16]> {
        let mut kinds = SmallVec::new();
        if !self.flags.is_static() {
            kinds.push(Kind::Object);
        }
        let mut letters = self.descriptor.bytes().skip(1);
        while let Some(first) = letters.next().filter(|&letter| letter != b')') {
            kinds.push(Kind::from_letter(first));
            let element = if first == b'[' { letters.find(|&letter| letter != b'[') } else { Some(first) };
            if element == Some(b'L') {
                letters.find(|&letter| letter == b';');
            }
        }
        kinds
    }

    pub(crate) fn return_kind(&self) -> Kind {
        // A class name may hold a parenthesis, so this reads from the end.
        match self.descriptor.as_bytes() {
            [.., b')', letter] => Kind::from_letter(*letter),
            _ => Kind::Object,
        }
    }
}
