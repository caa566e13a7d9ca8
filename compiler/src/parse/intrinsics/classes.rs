//! `java.lang.Class`.

use super::{CallSite, Expansion, Parser};
use crate::facts::{AccessFlags, Kind, MethodInfo, Urgency};
use crate::ir::*;

impl Parser<'_> {
    pub(super) fn class_intrinsic(
        &mut self,
        site: &mut CallSite,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let class = self.build.mirrored_class(*args.first().filter(|_| !method.flags.is_static())?);
        let known = match self.build.graph[class].op {
            Op::Class(id) => Some(self.oracle.class(id, Urgency::Wanted)?),
            _ => None,
        };
        let (is_primitive, no) = (self.build.is_zero(class), self.build.int(0));
        let layout = &self.oracle.vm.classes;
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
                let flags = self.build.metadata(Kind::Char, class, layout.access_flags);
                !Test::NoCommonBits.of(flags, self.build.int(AccessFlags::INTERFACE.into()))
            }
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

    pub(super) fn is_array_class(&mut self, class: Value) -> Condition {
        let helper = self.build.metadata(Kind::Int, class, self.oracle.vm.classes.layout_helper);
        self.build.is_negative(helper)
    }
}
