//! Objects, their classes, and reading and writing them.

use std::sync::Arc;

use super::Builder;
use crate::facts::{ClassId, ClassInfo, Constant, Kind, Need, ObjectId, Symbol};
use crate::ir::*;

const MAX_DIMENSIONS: usize = 255;
/// Far from the ends of the range, so that neither an int index nor the distance of two offsets can have wrapped.
const MAX_OFFSET: i128 = 1 << 26;

impl Builder<'_> {
    pub fn class(&mut self, class: ClassId) -> Value {
        self.graph.intern(Op::Class(class), Ty::Class)
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Value {
        self.graph.intern(Op::Symbol(symbol), Ty::Long)
    }

    pub fn object(&mut self, id: ObjectId) -> Value {
        let value = self.graph.intern(Op::Object(id), Ty::Ref);
        if self.graph[value].stamp.class.is_none()
            && let Some(info) = self.facts.object(id, Need::Wanted)
        {
            self.graph[value].stamp = Stamp::exactly(info.class);
        }
        value
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        match ObjectId::new(constant.bits as u32).filter(|_| constant.kind == Kind::Object) {
            Some(object) => self.object(object),
            None => self.graph.constant(Ty::of(constant.kind), constant.bits),
        }
    }

    /// What a declared type proves. The verifier takes any object for an interface, also as an array's element.
    pub fn declared(&self, kind: Kind, class: Option<ClassId>) -> Stamp {
        let any = Stamp::of_kind(kind);
        let Some(info) = class.and_then(|class| self.facts.class(class, Need::Wanted)) else { return any };
        let is_checked = |info: &ClassInfo| !info.flags.is_interface() || info.is_array();
        if !is_checked(&info) {
            return any;
        }
        let element = |array: &Arc<ClassInfo>| self.facts.class(array.element_class?, Need::Wanted);
        let innermost = std::iter::successors(Some(info.clone()), element).take(MAX_DIMENSIONS + 1).last();
        if !innermost.is_some_and(|innermost| innermost.element_kind != Kind::Object && is_checked(&innermost)) {
            return Stamp { class: Some(self.facts.array_class(Kind::Object)), ..any };
        }
        Stamp { class, exact: info.flags.is_final(), ..any }
    }

    /// The object is not null.
    pub fn class_of(&mut self, object: Value) -> Value {
        match self.stamp(object).exact_class() {
            Some(class) => self.class(class),
            None => self.pure(Op::ClassOf, Ty::Class, &[object], Stamp::any(Ty::Class)),
        }
    }

    pub fn mirror_of(&mut self, class: Value) -> Value {
        if let Op::Class(class) = self.graph[class].op
            && let Some(mirror) = self.facts.mirror(class, Need::Wanted)
        {
            return self.object(mirror);
        }
        let stamp = self.facts.named_class("java/lang/Class").map_or(Stamp::NON_NULL, Stamp::exactly);
        self.pure(Op::MirrorOf, Ty::Ref, &[class], stamp)
    }

    /// The class that a `java.lang.Class` stands for, or zero for a primitive type.
    pub fn mirrored_class(&mut self, mirror: Value) -> Value {
        if self.graph[mirror].op == Op::MirrorOf {
            return self.graph[mirror].args[0];
        }
        match self.graph.object(mirror).and_then(|id| self.facts.object(id, Need::Wanted)) {
            Some(info) => match info.mirrored_class {
                Some(class) => self.class(class),
                None => self.zero(Ty::Class),
            },
            None => self.class_at(Alias::Metadata, mirror, self.facts.vm.objects.mirror_class),
        }
    }

    /// The address of a class that the base keeps loaded, or zero.
    pub fn class_at(&mut self, alias: Alias, base: Value, offset: i32) -> Value {
        self.load(Access { ty: Ty::Class, ..Access::at(Kind::Long, alias, offset) }, &[base], Stamp::any(Ty::Class))
    }

    pub fn raw_address_at(&mut self, base: Value, offset: i32) -> Value {
        let access = Access { ty: Ty::Raw, ..Access::at(Kind::Long, Alias::Runtime, offset) };
        self.load(access, &[base], Stamp::any(Ty::Raw))
    }

    pub fn thread(&mut self) -> Value {
        self.append(Op::Thread, Ty::Raw, &[], None)
    }

    pub fn metadata(&mut self, kind: Kind, base: Value, offset: i32) -> Value {
        self.load(Access::at(kind, Alias::Metadata, offset), &[base], Stamp::of_kind(kind))
    }

    pub fn runtime_data(&mut self, kind: Kind, base: Value, offset: i32) -> Value {
        self.load(Access::at(kind, Alias::Runtime, offset), &[base], Stamp::of_kind(kind))
    }

    pub fn array_length(&mut self, array: Value) -> Value {
        if let Op::NewArray { .. } = self.graph[array].op {
            return self.graph[array].args[1];
        }
        if let Some(info) = self.graph.object(array).and_then(|id| self.facts.object(id, Need::Wanted)) {
            return self.int(info.array_length as i32);
        }
        let access = Access::at(Kind::Int, Alias::ArrayLength, self.facts.vm.objects.array_length);
        self.pure(Op::Load(access), Ty::Int, &[array], Stamp::LENGTH)
    }

    /// Boolean arrays count as byte arrays.
    pub fn element(&self, kind: Kind) -> Access {
        let (layout, kind) = (&self.facts.vm.objects, if kind == Kind::Boolean { Kind::Byte } else { kind });
        Access::indexed(kind, Alias::Element(kind), layout.elements(kind), layout.scale(kind))
    }

    /// Moves the constant part of an index into the offset.
    pub fn fold_address(&mut self, access: Access, address: &[Value]) -> (Access, Args) {
        let unchanged = (access, Args::from_slice(address));
        let Some(scale) = access.scale else { return unchanged };
        let index = self.as_known_here(address[1]);
        let (rest, constant) = match (self.graph.bits(index), self.as_binary_by(Binary::Add, index)) {
            (Some(constant), _) => (None, constant),
            (_, Some((rest, constant))) if self.ty(index) == Ty::Long || self.stamp(rest).low >= 0 => {
                (Some(rest), constant)
            }
            _ => return unchanged,
        };
        // Each rebuild may fold another constant, so the sum is what counts.
        let offset = i128::from(access.offset) + (i128::from(constant) << scale);
        if offset.abs() >= MAX_OFFSET {
            return unchanged;
        }
        let access = Access { offset: offset as i32, scale: rest.and(access.scale), ..access };
        (access, std::iter::once(address[0]).chain(rest).collect())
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
        match access.alias {
            _ if self.graph[address[0]].op == Op::Boxed(access) => return self.graph[address[0]].args[1],
            Alias::ArrayLength => return self.array_length(address[0]),
            Alias::Metadata => return self.pure(Op::Load(access), ty, &address, stamp),
            _ => {}
        }
        if let Some(content) = self.flow.memory.content(access, &address) {
            let content = if ty == Ty::Int && !self.graph.is_same_load(content, access) {
                self.narrow(access.kind, content)
            } else {
                content
            };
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
        match (self.graph[value].op, access.kind) {
            (Op::Unary(Unary::ToByte), Kind::Byte)
            | (Op::Unary(Unary::ToChar | Unary::ToShort), Kind::Byte | Kind::Char | Kind::Short) => {
                value = self.graph[value].args[0];
            }
            _ => {}
        }
        let memory = &self.flow.memory;
        if self.graph.bits(value) == Some(0)
            && memory.content(access, &args).is_none()
            && memory.is_still_zero(access, &args)
        {
            return;
        }
        let value_is_null = access.kind == Kind::Object && self.stamp(value).is_null();
        args.push(value);
        self.append(Op::Store(access, StoreFacts { value_is_null, ..StoreFacts::default() }), Ty::Void, &args, None);
        self.flow.memory.remember(access, &args[..access.operands()], value);
    }
}

impl Graph {
    fn is_same_load(&self, value: Value, access: Access) -> bool {
        matches!(self[value].op, Op::Load(earlier) if earlier.kind == access.kind)
    }
}
