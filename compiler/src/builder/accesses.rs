//! Loads and stores. A load whose result the path knows is left out, and so is a store of zero into a new object.

use super::Builder;
use crate::facts::Kind;
use crate::ir::*;

/// Far from the ends of the range, so that neither an int index nor the distance of two offsets can have wrapped.
const MAX_OFFSET: i128 = 1 << 26;

impl Builder<'_> {
    /// Boolean arrays count as byte arrays.
    pub fn element(&self, kind: Kind) -> Access {
        let kind = if kind == Kind::Boolean { Kind::Byte } else { kind };
        let layout = &self.facts.vm.objects;
        Access::indexed(kind, Alias::Element(kind), layout.elements(kind), layout.scale(kind))
    }

    /// Moves the constant part of an index into the offset.
    pub fn fold_address(&mut self, access: Access, address: &[Value]) -> (Access, Args) {
        if let Some(scale) = access.scale {
            let index = self.as_known_here(address[1]);
            if let Some(constant) = self.graph.bits(index)
                && let Some(offset) = offset_after(access, constant, scale)
            {
                return (Access { offset, scale: None, ..access }, Args::from_slice(&address[..1]));
            }
            // An int that is left as the index must not be negative.
            if let Some((rest, constant)) = self.as_binary_by(Binary::Add, index)
                && (self.ty(index) == Ty::Long || self.stamp(rest).low >= 0)
                && let Some(offset) = offset_after(access, constant, scale)
            {
                return (Access { offset, ..access }, Args::from_slice(&[address[0], rest]));
            }
        }
        (access, Args::from_slice(address))
    }

    pub fn address(&mut self, access: Access, address: &[Value]) -> Value {
        let (access, address) = self.fold_address(access, address);
        self.append(Op::Address(access), Ty::Raw, &address, None)
    }

    pub fn knows_content(&self, access: Access, address: &[Value]) -> bool {
        self.flow.memory.content(access, address).is_some()
    }

    pub fn load(&mut self, access: Access, address: &[Value], stamp: Stamp) -> Value {
        let ty = access.ty;
        let (access, address) = self.fold_address(access, address);
        let base = &self.graph[address[0]];
        if base.op == Op::Boxed(access) {
            return base.args[1];
        }
        match access.alias {
            Alias::ArrayLength => return self.array_length(address[0]),
            Alias::Metadata => return self.pure(Op::Load(access), ty, &address, stamp),
            _ => {}
        }
        if let Some(mut content) = self.flow.memory.content(access, &address) {
            // A store would have cut the value down.
            let is_loaded = matches!(self.graph[content].op, Op::Load(earlier) if earlier.kind == access.kind);
            if ty == Ty::Int && !is_loaded {
                content = self.narrow(access.kind, content);
            }
            self.believe_content(access, &address, content);
            self.refine(content, stamp);
            return content;
        }
        // `Unsafe` may read an array's header.
        let is_header = matches!(access.alias, Alias::Element(kind) if access.offset < self.element(kind).offset);
        if !is_header && self.flow.memory.is_still_zero(access, &address) {
            let zero = self.zero(ty);
            self.believe_content(access, &address, zero);
            return zero;
        }
        let value = self.append_with(Op::Load(access), ty, &address, None, stamp);
        self.flow.memory.remember(access, &address, value);
        value
    }

    pub fn store(&mut self, access: Access, address: &[Value], mut value: Value) {
        let (access, mut args) = self.fold_address(access, address);
        // The store itself drops the bits that these would.
        match (self.graph[value].op, access.kind) {
            (Op::Unary(Unary::ToByte), Kind::Byte)
            | (Op::Unary(Unary::ToChar | Unary::ToShort), Kind::Byte | Kind::Char | Kind::Short) => {
                value = self.graph[value].args[0];
            }
            _ => {}
        }
        let is_zero = self.graph.bits(value) == Some(0);
        if is_zero && !self.knows_content(access, &args) && self.flow.memory.is_still_zero(access, &args) {
            return;
        }
        let value_is_null = access.kind == Kind::Object && self.stamp(value).is_null();
        args.push(value);
        self.append(Op::Store(access, StoreFacts { value_is_null, ..StoreFacts::default() }), Ty::Void, &args, None);
        self.flow.memory.remember(access, &args[..access.operands()], value);
    }
}

/// Each rebuild may fold another constant, so it is the sum that has to stay small.
fn offset_after(access: Access, index: i64, scale: u8) -> Option<i32> {
    let offset = i128::from(access.offset) + (i128::from(index) << scale);
    if offset.abs() < MAX_OFFSET { Some(offset as i32) } else { None }
}
