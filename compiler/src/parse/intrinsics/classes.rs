//! `java.lang.Class`, and the class of a caller.

use super::{CallSite, Expansion, Parser};
use crate::facts::{AccessFlags, Kind, MethodInfo, Need};
use crate::ir::*;

/// Public, final and abstract.
const PRIMITIVE_MODIFIERS: i32 = 0x411;
/// The VM's search for a caller passes over some frames of these classes.
const MEDIATORS: [&str; 3] = ["java/lang/reflect/Method", "java/lang/invoke/", "jdk/internal/reflect/"];

impl Parser<'_> {
    pub(super) fn class_intrinsic(
        &mut self,
        site: &mut CallSite,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let class = self.build.mirrored_class(*args.first().filter(|_| !method.flags.is_static())?);
        let known = match self.build.graph[class].op {
            Op::Class(id) => Some(self.facts.class(id, Need::Wanted)?),
            _ => None,
        };
        let (is_primitive, no) = (self.build.is_zero(class), self.build.int(0));
        let layout = &self.facts.vm.classes;
        let condition = match (&*method.name, args, known) {
            ("isPrimitive", [_], _) => is_primitive,
            ("isArray", [_], Some(known)) => return Some(Expansion::Value(self.build.int(known.is_array().into()))),
            ("isArray", [_], None) => {
                self.return_if(site, is_primitive, 0.1, no);
                self.is_array_class(class)
            }
            ("isInterface", [_], Some(known)) => {
                return Some(Expansion::Value(
                    self.build.int((known.flags.is_interface() && !known.is_array()).into()),
                ));
            }
            ("isInterface", [_], None) => {
                self.return_if(site, is_primitive, 0.1, no);
                self.is_interface_class(class)
            }
            ("isHidden", [_], _) if layout.hidden_mask != 0 => {
                self.return_if(site, is_primitive, 0.1, no);
                let flags = self.build.metadata(Kind::Byte, class, layout.hidden_flag);
                let flags = self.build.binary_by(Binary::And, flags, layout.hidden_mask.into());
                !self.build.is_zero(flags)
            }
            ("getModifiers", [_], _) if layout.modifiers != 0 => {
                let modifiers = self.build.int(PRIMITIVE_MODIFIERS);
                self.return_if(site, is_primitive, 0.1, modifiers);
                return Some(Expansion::Value(self.build.metadata(Kind::Int, class, layout.modifiers)));
            }
            ("getSuperclass", [_], _) => return Some(Expansion::Value(self.superclass_mirror(site, class)?)),
            ("isInstance", &[_, object], Some(known)) => self.instance_test(object, known.id, Null::Fails),
            ("isInstance", &[_, object], None) => {
                let is_null = self.build.is_null(object);
                self.return_if(site, is_primitive, 0.01, no);
                self.return_if(site, is_null, 0.1, no);
                Test::Subclass.of(self.build.class_of(object), class)
            }
            ("isAssignableFrom", &[mirror, other_mirror], _) => {
                self.guard_not_null(other_mirror, self.usual_case()?);
                let (other, yes) = (self.build.mirrored_class(other_mirror), self.build.int(1));
                let other_is_primitive = self.build.is_zero(other);
                self.return_if(site, Test::Equal.of(mirror, other_mirror), 0.3, yes);
                self.return_if(site, is_primitive, 0.01, no);
                self.return_if(site, other_is_primitive, 0.01, no);
                Test::Subclass.of(other, class)
            }
            ("cast", &[_, object], Some(known)) => {
                let (trap, fits) = (self.usual_case()?, self.instance_test(object, known.id, Null::Passes));
                self.guard(fits, trap);
                return Some(Expansion::Value(object));
            }
            _ => return None,
        };
        Some(Expansion::Value(self.build.holds(condition)))
    }

    fn superclass_mirror(&mut self, site: &mut CallSite, class: Value) -> Option<Value> {
        let root = self.facts.class(self.facts.array_class(Kind::Object), Need::Wanted)?.element_class?;
        let (root, null) = (self.build.class(root), self.build.zero(Ty::Ref));
        let (is_primitive, root) = (self.build.is_zero(class), self.build.mirror_of(root));
        self.return_if(site, is_primitive, 0.01, null);
        let is_array = self.is_array_class(class);
        self.return_if(site, is_array, 0.01, root);
        let is_interface = self.is_interface_class(class);
        self.return_if(site, is_interface, 0.05, null);
        let superclass = self.build.class_at(Alias::Metadata, class, self.facts.vm.classes.superclass);
        let is_root = self.build.is_zero(superclass);
        self.return_if(site, is_root, 0.2, null);
        Some(self.build.mirror_of(superclass))
    }

    /// `Reflection.getCallerClass`, in a method that has been inlined into its caller.
    pub(super) fn caller_class(&mut self) -> Option<Expansion> {
        let caller = &self.callers.last().filter(|_| self.scope.method.info.caller_sensitive)?.method.holder;
        if MEDIATORS.iter().any(|prefix| caller.name.starts_with(prefix)) {
            return None;
        }
        let mirror = self.facts.mirror(caller.id, Need::Wanted)?;
        Some(Expansion::Value(self.build.object(mirror)))
    }

    fn is_interface_class(&mut self, class: Value) -> Condition {
        let flags = self.build.metadata(Kind::Char, class, self.facts.vm.classes.access_flags);
        !Test::NoCommonBits.of(flags, self.build.int(AccessFlags::INTERFACE.into()))
    }

    pub(super) fn is_array_class(&mut self, class: Value) -> Condition {
        let helper = self.build.metadata(Kind::Int, class, self.facts.vm.classes.layout_helper);
        self.build.is_negative(helper)
    }
}
