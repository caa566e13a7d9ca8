//! Objects on the Java heap.

use jitserver_proto::v1::Kind;

use super::memory::Ptr;
use super::natives::{self, Argument};
use super::peer::{Class, Field, Ref};
use super::scope::Jni;
use super::{Klass, Method, Scope, Thrown};

/// An object that lives while the scope does.
#[derive(Clone, Copy)]
pub struct Object<'s> {
    /// A local reference of the real JNI, which JVMCI accepts as an object handle too.
    pub(super) local: usize,
    pub(super) scope: &'s Scope,
}

#[derive(Clone, Copy)]
pub enum Value<'s> {
    /// As `Constant.bits` has it.
    Primitive(i64),
    Reference(Option<Object<'s>>),
}

/// An object at rest. It keeps nothing alive.
pub struct WeakObject(pub(super) usize);

impl WeakObject {
    pub fn upgrade<'s>(&self, scope: &'s Scope) -> Option<Object<'s>> {
        scope.object(scope.jni(Jni::NewLocalRef, self.0, 0))
    }

    /// Where the object was a moment ago. A JNI reference is the address of a word that holds that, plus a tag.
    fn peek(&self) -> usize {
        Ptr(self.0 & !7).read(0)
    }

    /// Unlike `upgrade`, this does not hold the object back from a collection that is under way.
    pub fn is_collected(&self) -> bool {
        self.peek() == 0
    }

    pub fn release(self, scope: &Scope) {
        scope.jni(Jni::DeleteWeakGlobalRef, self.0, 0);
    }
}

impl Scope {
    pub(super) fn object(&self, local: usize) -> Option<Object<'_>> {
        (local != 0).then_some(Object { local, scope: self })
    }

    /// The `JavaConstant` that a native returned.
    pub(super) fn returned_value(&self, constant: Ref) -> Result<Value<'_>, Thrown> {
        Ok(match constant.class() {
            Class::PrimitiveConstant => Value::Primitive(constant.get(Field::Primitive) as i64),
            Class::ObjectConstant => {
                Value::Reference(self.object(self.take_over(Ptr(constant.get(Field::ObjectHandle) as usize))?))
            }
            _ => Value::Reference(None),
        })
    }
}

impl<'s> Value<'s> {
    pub fn object(self) -> Option<Object<'s>> {
        match self {
            Self::Reference(object) => object,
            Self::Primitive(_) => None,
        }
    }
}

impl<'s> Object<'s> {
    pub(super) fn argument(self) -> Argument {
        Argument::Object(natives::wrap_object(self.local, false))
    }

    pub fn is(self, other: Self) -> bool {
        self.scope.jni(Jni::IsSameObject, self.local, other.local) as u8 != 0
    }

    pub fn downgrade(self) -> WeakObject {
        let weak = self.scope.jni(Jni::NewWeakGlobalRef, self.local, 0);
        assert!(weak != 0, "the VM has no memory for a weak reference");
        WeakObject(weak)
    }

    /// Finds this object among others by its address, since asking for its identity hash would give it one.
    pub fn find_in<'a, T>(self, candidates: impl Iterator<Item = (&'a WeakObject, T)> + Clone) -> Option<T> {
        loop {
            // Addresses compare only if no collection runs between the two waits, and then the count stays.
            let collections = self.scope.collections();
            self.scope.await_collection();
            let address: usize = Ptr(self.local).read(0);
            let found = candidates.clone().find(|(weak, _)| weak.peek() == address);
            self.scope.await_collection();
            if self.scope.collections() == collections {
                return found.map(|(_, value)| value);
            }
        }
    }

    pub fn class(self) -> Result<Klass<'s>, Thrown> {
        let jdk = &self.scope.vm.jdk;
        let wrapper = jdk.natives.type_at.object(&[self.argument(), Argument::Number(jdk.class_word as i64)])?;
        self.scope.returned_class(wrapper).ok_or_else(|| Thrown::Complaint("an object has no class".into()))
    }

    /// Zero unless it is an array.
    pub fn array_length(self) -> Result<u32, Thrown> {
        Ok(self.scope.vm.jdk.natives.array_length.int(&[self.argument()])?.max(0) as u32)
    }

    /// The class that a `java.lang.Class` stands for, unless that is a primitive type.
    pub fn mirrored_class(self) -> Result<Option<Klass<'s>>, Thrown> {
        Ok(self.scope.returned_class(self.scope.vm.jdk.natives.mirrored_type.object(&[self.argument()])?))
    }

    /// The method that a `ResolvedMethodName` holds at `offset`.
    pub fn method_at(self, offset: u32) -> Result<Option<Method<'s>>, Thrown> {
        let arguments = [self.argument(), Argument::Number(offset.into())];
        Ok(self.scope.method(self.scope.vm.jdk.natives.method_at.object(&arguments)?))
    }

    /// A field or element, or in a mirror a static field. The VM checks the bounds, and that references are such.
    pub fn read(self, offset: u32, kind: Kind) -> Result<Value<'s>, Thrown> {
        let natives = &self.scope.vm.jdk.natives;
        let letter = type_char(kind);
        let kind_argument = match natives.kinds_are_objects {
            true => Argument::Object(Ref::object(Class::Other, &[(Field::TypeChar, letter.into())])),
            false => Argument::Number(letter.into()),
        };
        let any_holder = Argument::Metadata(Class::Type, Ptr(0));
        let arguments = [self.argument(), any_holder, Argument::Number(offset.into()), kind_argument];
        Ok(match self.scope.returned_value(natives.read_field.object(&arguments)?)? {
            Value::Primitive(bits) if kind == Kind::Float => Value::Primitive(i64::from(bits as u32)),
            value => value,
        })
    }
}

/// `JavaKind.typeChar`.
pub(super) fn type_char(kind: Kind) -> u8 {
    b"-ZBCSIJFDA"[kind as usize]
}
