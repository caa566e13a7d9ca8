//! Constant objects, classes, and what the VM keeps of each.

use std::sync::Arc;

use super::Builder;
use crate::facts::{ClassId, ClassInfo, Constant, Kind, Need, ObjectId, Symbol};
use crate::ir::*;

/// The limit of the JVM specification.
const MAX_DIMENSIONS: usize = 255;

/// An array of an interface has that flag too.
fn is_interface(class: &ClassInfo) -> bool {
    class.flags.is_interface() && !class.is_array()
}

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
        match ObjectId::new(constant.bits as u32) {
            Some(object) if constant.kind == Kind::Object => self.object(object),
            _ => self.graph.constant(Ty::of(constant.kind), constant.bits),
        }
    }

    /// What a declared type proves. The verifier takes any object for an interface, also as an array's element.
    pub fn declared(&self, kind: Kind, class: Option<ClassId>) -> Stamp {
        let any = Stamp::of_kind(kind);
        let Some(info) = class.and_then(|class| self.facts.class(class, Need::Wanted)) else { return any };
        if is_interface(&info) {
            return any;
        }
        if self.innermost_element(&info).is_none_or(|element| is_interface(&element)) {
            return Stamp { class: Some(self.facts.array_class(Kind::Object)), ..any };
        }
        Stamp { class, exact: info.flags.is_final(), ..any }
    }

    /// The class without its dimensions of references, if the facts reach that far.
    fn innermost_element(&self, class: &Arc<ClassInfo>) -> Option<Arc<ClassInfo>> {
        let mut innermost = class.clone();
        for _ in 0..=MAX_DIMENSIONS {
            if innermost.element_kind != Kind::Object {
                return Some(innermost);
            }
            innermost = self.facts.class(innermost.element_class?, Need::Wanted)?;
        }
        None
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
        let Some(info) = self.graph.object(mirror).and_then(|id| self.facts.object(id, Need::Wanted)) else {
            return self.class_at(Alias::Metadata, mirror, self.facts.vm.objects.mirror_class);
        };
        match info.mirrored_class {
            Some(class) => self.class(class),
            None => self.zero(Ty::Class),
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
}
