//! `java.lang.Class`, and the class of a caller.

use std::sync::Arc;

use super::{Expansion, Invocation, Parser};
use crate::facts::{AccessFlags, ClassInfo, Kind, Need};
use crate::ir::*;

/// Public, final and abstract.
const PRIMITIVE_MODIFIERS: i32 = 0x411;
/// The VM's search for a caller passes over some frames of these classes.
const MEDIATORS: [&str; 3] = ["java/lang/reflect/Method", "java/lang/invoke/", "jdk/internal/reflect/"];

/// What the receiver, a `java.lang.Class`, stands for.
struct Mirrored {
    /// Zero for a primitive type.
    class: Value,
    /// Present if the class is a constant.
    known: Option<Arc<ClassInfo>>,
    is_primitive: Condition,
}

impl Mirrored {
    fn by_receiver(parser: &mut Parser, call: &Invocation) -> Option<Self> {
        let class = parser.build.mirrored_class(call.args[0]);
        let known = match parser.build.graph[class].op {
            Op::Class(id) => Some(parser.facts.class(id, Need::Wanted)?),
            _ => None,
        };
        Some(Self { class, known, is_primitive: parser.build.is_zero(class) })
    }
}

fn return_false_if(parser: &mut Parser, call: &mut Invocation, condition: Condition, probability: f32) {
    let no = parser.build.int(0);
    parser.return_if(call, condition, probability, no);
}

fn whether(parser: &mut Parser, condition: Condition) -> Option<Expansion> {
    Some(Expansion::Value(parser.build.holds(condition)))
}

pub fn is_primitive(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let mirrored = Mirrored::by_receiver(parser, call)?;
    whether(parser, mirrored.is_primitive)
}

pub fn is_array(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let mirrored = Mirrored::by_receiver(parser, call)?;
    if let Some(known) = mirrored.known {
        return Some(Expansion::Value(parser.build.int(known.is_array().into())));
    }
    return_false_if(parser, call, mirrored.is_primitive, 0.1);
    let is_array = is_array_class(parser, mirrored.class);
    whether(parser, is_array)
}

pub fn is_interface(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let mirrored = Mirrored::by_receiver(parser, call)?;
    if let Some(known) = mirrored.known {
        let is_interface = known.flags.is_interface() && !known.is_array();
        return Some(Expansion::Value(parser.build.int(is_interface.into())));
    }
    return_false_if(parser, call, mirrored.is_primitive, 0.1);
    let is_interface = is_interface_class(parser, mirrored.class);
    whether(parser, is_interface)
}

pub fn is_hidden(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let mirrored = Mirrored::by_receiver(parser, call)?;
    let layout = &parser.facts.vm.classes;
    if layout.hidden_mask == 0 {
        return None;
    }
    return_false_if(parser, call, mirrored.is_primitive, 0.1);
    let flags = parser.build.metadata(Kind::Byte, mirrored.class, layout.hidden_flag);
    let flag = parser.build.binary_by(Binary::And, flags, layout.hidden_mask.into());
    let is_visible = parser.build.is_zero(flag);
    whether(parser, !is_visible)
}

pub fn get_modifiers(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let mirrored = Mirrored::by_receiver(parser, call)?;
    let offset = parser.facts.vm.classes.modifiers;
    if offset == 0 {
        return None;
    }
    let of_primitive = parser.build.int(PRIMITIVE_MODIFIERS);
    parser.return_if(call, mirrored.is_primitive, 0.1, of_primitive);
    Some(Expansion::Value(parser.build.metadata(Kind::Int, mirrored.class, offset)))
}

pub fn get_superclass(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let Mirrored { class, is_primitive, .. } = Mirrored::by_receiver(parser, call)?;
    let object_array = parser.facts.class(parser.facts.array_class(Kind::Object), Need::Wanted)?;
    let root = parser.build.class(object_array.element_class?);
    let null = parser.build.zero(Ty::Ref);
    let root_mirror = parser.build.mirror_of(root);

    parser.return_if(call, is_primitive, 0.01, null);
    let is_array = is_array_class(parser, class);
    parser.return_if(call, is_array, 0.01, root_mirror);
    let is_interface = is_interface_class(parser, class);
    parser.return_if(call, is_interface, 0.05, null);
    let superclass = parser.build.class_at(Alias::Metadata, class, parser.facts.vm.classes.superclass);
    let is_root = parser.build.is_zero(superclass);
    parser.return_if(call, is_root, 0.2, null);
    Some(Expansion::Value(parser.build.mirror_of(superclass)))
}

pub fn is_instance(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, object] = call.args();
    let mirrored = Mirrored::by_receiver(parser, call)?;
    if let Some(known) = mirrored.known {
        let is_instance = parser.instance_test(object, known.id, Null::Fails);
        return whether(parser, is_instance);
    }
    let is_null = parser.build.is_null(object);
    return_false_if(parser, call, mirrored.is_primitive, 0.01);
    return_false_if(parser, call, is_null, 0.1);
    let class = parser.build.class_of(object);
    whether(parser, Test::Subclass.of(class, mirrored.class))
}

pub fn is_assignable_from(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [mirror, other_mirror] = call.args();
    let mirrored = Mirrored::by_receiver(parser, call)?;
    let trap = parser.usual_case()?;
    parser.guard_not_null(other_mirror, trap);
    let other = parser.build.mirrored_class(other_mirror);
    let other_is_primitive = parser.build.is_zero(other);
    let yes = parser.build.int(1);
    parser.return_if(call, Test::Equal.of(mirror, other_mirror), 0.3, yes);
    return_false_if(parser, call, mirrored.is_primitive, 0.01);
    return_false_if(parser, call, other_is_primitive, 0.01);
    whether(parser, Test::Subclass.of(other, mirrored.class))
}

pub fn cast(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, object] = call.args();
    let known = Mirrored::by_receiver(parser, call)?.known?;
    let trap = parser.usual_case()?;
    let fits = parser.instance_test(object, known.id, Null::Passes);
    parser.guard(fits, trap);
    Some(Expansion::Value(object))
}

/// In a method that has been inlined into its caller.
pub fn get_caller_class(parser: &mut Parser, _: &mut Invocation) -> Option<Expansion> {
    if !parser.scope.method.info.caller_sensitive {
        return None;
    }
    let caller = &parser.callers.last()?.method.holder;
    if MEDIATORS.iter().any(|prefix| caller.name.starts_with(prefix)) {
        return None;
    }
    let mirror = parser.facts.mirror(caller.id, Need::Wanted)?;
    Some(Expansion::Value(parser.build.object(mirror)))
}

fn is_interface_class(parser: &mut Parser, class: Value) -> Condition {
    let flags = parser.build.metadata(Kind::Char, class, parser.facts.vm.classes.access_flags);
    let mask = parser.build.int(AccessFlags::INTERFACE.into());
    !Test::NoCommonBits.of(flags, mask)
}

pub fn is_array_class(parser: &mut Parser, class: Value) -> Condition {
    let helper = parser.build.metadata(Kind::Int, class, parser.facts.vm.classes.layout_helper);
    parser.build.is_negative(helper)
}
