//! HotSpot's C++ types, by their names there. They only mark what a `Ptr` points to.

pub enum Klass {}
pub enum InstanceKlass {}
pub enum ArrayKlass {}
pub enum ObjArrayKlass {}
pub enum ClassLoaderData {}
pub enum Annotations {}
pub enum Symbol {}
pub enum Method {}
pub enum ConstMethod {}
pub enum MethodCounters {}
pub enum MethodData {}
pub enum ConstantPool {}
pub enum ConstantPoolCache {}
pub enum JavaThread {}

/// A `JVMCICompileState`.
pub enum CompileState {}

/// An `nmethod`, or what has taken its place: the code cache stays mapped. So only its integers may be read.
pub enum Nmethod {}

/// The word that an `OopHandle` points to. It has the form of a local reference.
pub enum OopSlot {}

/// An entry of the table that the operand of a field access or call indexes.
pub enum ResolvedEntry {}
