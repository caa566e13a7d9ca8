//! Field and method descriptors, in the VM's modified UTF-8.

use jitserver_proto::v1::Kind;

pub fn parameters(method: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = method.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let element = dimensions(rest);
        let length = match rest.get(element)? {
            b')' => return None,
            b'L' => rest.iter().position(|&byte| byte == b';')?,
            _ => element,
        };
        let parameter = &rest[..=length];
        rest = &rest[length + 1..];
        Some(parameter)
    })
}

/// A class name may hold a parenthesis, so this skips the parameters.
pub fn result(method: &[u8]) -> &[u8] {
    method.get(2 + parameters(method).map(<[u8]>::len).sum::<usize>()..).unwrap_or_default()
}

pub fn dimensions(field: &[u8]) -> usize {
    field.iter().take_while(|&&byte| byte == b'[').count()
}

pub fn kind(field: &[u8]) -> Kind {
    match field.first() {
        Some(b'Z') => Kind::Boolean,
        Some(b'B') => Kind::Byte,
        Some(b'C') => Kind::Char,
        Some(b'S') => Kind::Short,
        Some(b'I') => Kind::Int,
        Some(b'J') => Kind::Long,
        Some(b'F') => Kind::Float,
        Some(b'D') => Kind::Double,
        Some(b'L' | b'[') => Kind::Object,
        _ => Kind::Void,
    }
}

/// Of the operand stack.
pub fn slots(field: &[u8]) -> i32 {
    match kind(field) {
        Kind::Void => 0,
        Kind::Long | Kind::Double => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_a_method_descriptor() {
        let method = b"(I[[JLa)b;[Lc;D)[Ld)e;";
        let expected: [&[u8]; 5] = [b"I", b"[[J", b"La)b;", b"[Lc;", b"D"];
        assert_eq!(parameters(method).collect::<Vec<_>>(), expected);
        assert_eq!(result(method), b"[Ld)e;");
        assert_eq!(kind(result(b"()V")), Kind::Void);
    }
}
