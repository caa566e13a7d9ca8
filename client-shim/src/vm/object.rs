//! Objects on the Java heap.

use jitserver_proto::v1::Kind;

use jni_sys::jobject;

use super::jdk::ReadField;
use super::jni::jni;
use super::memory::Ptr;
use super::native_call::{JavaKind, Output};
use super::peer::{Class, Field, Ref};
use super::{DeclaredField, Klass, Method, Scope, Thrown};

/// An object that lives while the scope does.
#[derive(Clone, Copy)]
pub struct Object<'s> {
    /// A local reference of the real JNI, which JVMCI accepts as an object handle too.
    local: jobject,
    scope: &'s Scope,
}

#[derive(Clone, Copy)]
pub enum Value<'s> {
    /// As `Constant.bits` has it.
    Primitive(i64),
    Reference(Option<Object<'s>>),
}

/// An object at rest. It keeps nothing alive.
pub struct WeakObject(usize);

impl WeakObject {
    /// # Safety
    /// It is a weak global reference that nothing else owns.
    pub(super) unsafe fn new(weak: jobject) -> Self {
        Self(weak as usize)
    }

    pub fn upgrade<'s>(&self, scope: &'s Scope) -> Option<Object<'s>> {
        // SAFETY: the weak reference lasts until `release`, and the result is a new local one.
        unsafe { scope.object(jni!(scope.env(), NewLocalRef, self.0 as jobject)) }
    }

    /// Where the object was a moment ago.
    fn peek(&self) -> usize {
        // SAFETY: a JNI reference is the address of a word that holds that, plus a tag.
        unsafe { Ptr::<usize>::new(self.0 & !7) }.get()
    }

    /// Unlike `upgrade`, this does not hold the object back from a collection that is under way.
    pub fn is_collected(&self) -> bool {
        self.peek() == 0
    }

    pub fn release(self, scope: &Scope) {
        // SAFETY: the reference is ours, and this consumes it.
        unsafe { jni!(scope.env(), DeleteWeakGlobalRef, self.0 as jobject) }
    }
}

impl Scope {
    /// # Safety
    /// It is null, or a local reference that was made in this scope.
    pub(super) unsafe fn object(&self, local: jobject) -> Option<Object<'_>> {
        (!local.is_null()).then_some(Object { local, scope: self })
    }
}

/// From a `JavaConstant`.
impl<'s> Output<'s, Scope> for Value<'s> {
    const LETTER: Option<u8> = Some(b'L');

    unsafe fn from_word(scope: &'s Scope, word: u64) -> Result<Self, Thrown> {
        // SAFETY: the caller vouches for the word.
        let constant = unsafe { scope.frame().reference(word) };
        Ok(match constant.class() {
            Class::PrimitiveConstant => Value::Primitive(constant.get(Field::Primitive) as i64),
            Class::ObjectConstant => {
                // SAFETY: each answer has a new handle.

                Value::Reference(unsafe { scope.take_over(constant.get(Field::ObjectHandle) as usize)? })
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
    pub(super) fn local(self) -> jobject {
        self.local
    }

    /// The constant that stands for it in the peer.
    pub(super) fn wrap(self, narrow: bool) -> Ref<'s> {
        let fields = [(Field::ObjectHandle, (self.local as usize).into()), (Field::Compressed, narrow.into())];
        self.scope.frame().object(Class::ObjectConstant, &fields)
    }

    pub fn is(self, other: Self) -> bool {
        // SAFETY: both references are alive.
        unsafe { jni!(self.scope.env(), IsSameObject, self.local, other.local) }
    }

    pub fn downgrade(self) -> WeakObject {
        // SAFETY: the reference is alive.
        let weak = unsafe { jni!(self.scope.env(), NewWeakGlobalRef, self.local) };
        assert!(!weak.is_null(), "the VM has no memory for a weak reference");
        WeakObject(weak as usize)
    }

    /// Finds this object among others by its address, since asking for its identity hash would give it one.
    pub fn find_in<'a, T>(self, candidates: impl Iterator<Item = (&'a WeakObject, T)> + Clone) -> Option<T> {
        loop {
            // Addresses compare only if no collection runs between the two waits, and then the count stays.
            let collections = self.scope.collections();
            self.scope.await_collection();
            // SAFETY: a local reference is the address of a word that holds the object's.
            let address = unsafe { Ptr::<usize>::new(self.local as usize) }.get();
            let found = candidates.clone().find(|(weak, _)| weak.peek() == address);
            self.scope.await_collection();
            if self.scope.collections() == collections {
                return found.map(|(_, value)| value);
            }
        }
    }

    pub fn class(self) -> Result<Klass<'s>, Thrown> {
        let class_word = self.scope.vm.jdk.class_word as i64;
        // SAFETY: every object has its class there.
        let class = unsafe { self.scope.natives().type_at.call(self.scope, self.wrap(false), class_word, false)? };
        class.ok_or_else(|| Thrown::Complaint("an object has no class".into()))
    }

    /// Zero unless it is an array.
    pub fn array_length(self) -> Result<u32, Thrown> {
        Ok(self.scope.natives().array_length.call(self.scope, self)?.max(0) as u32)
    }

    /// The class that a `java.lang.Class` stands for, unless that is a primitive type.
    pub fn mirrored_class(self) -> Result<Option<Klass<'s>>, Thrown> {
        self.scope.natives().mirrored_type.call(self.scope, self)
    }

    /// The method that a `ResolvedMethodName` holds in its field `vmtarget`. None for any other field.
    pub fn method_in(self, field: &DeclaredField) -> Result<Option<Method<'s>>, Thrown> {
        let Some(offset) = field.method_offset() else { return Ok(None) };
        // SAFETY: the offset is that field's, and the VM checks the class of the object.
        unsafe { self.scope.natives().method_at.call(self.scope, self, offset.into()) }
    }

    /// A field or element, or in a mirror a static field. The VM checks the bounds, and that references are such.
    pub fn read(self, offset: u32, kind: Kind) -> Result<Value<'s>, Thrown> {
        let letter = type_char(kind);
        let value = match &self.scope.natives().read_field {
            ReadField::ByObject(read) => read.call(self.scope, self, None, offset.into(), JavaKind(letter))?,
            ReadField::ByLetter(read) => read.call(self.scope, self, None, offset.into(), letter.into())?,
        };
        Ok(match value {
            Value::Primitive(bits) if kind == Kind::Float => Value::Primitive(i64::from(bits as u32)),
            value => value,
        })
    }
}

/// `JavaKind.typeChar`.
pub(super) fn type_char(kind: Kind) -> u8 {
    b"-ZBCSIJFDA"[kind as usize]
}
