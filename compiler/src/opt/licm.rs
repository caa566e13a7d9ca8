//! Moves invariant arithmetic, loads and guards to the preheaders of loops, as hooks of the copier.
//!
//! What moves may then run where the original never would have. So arithmetic moves only if it cannot fault there, and
//! it leaves its stamp behind. A load moves only if the loop does not outdate it, and what is known before the loop
//! proves its address good. A guard that moves may fail needlessly, so it is a speculation of its own, and resumes at
//! the loop's entry.

use rustc_hash::FxHashMap;

use super::copy::{Copier, Guard, Hooks};
use crate::builder::{Builder, Simplified};
use crate::facts::{ClassId, Kind, Need};
use crate::ir::*;

/// Code moves only if it then runs this many times less often.
const MIN_GAIN: f32 = 1.5;
/// A guard moves only if this share of the iterations pass it.
const MIN_GUARD_SHARE: f32 = 0.5;
/// A loop calls often if one call is made in this share of its iterations.
const HOT_CALL_SHARE: f32 = 0.3;

pub struct Hoisting<'a> {
    speculations: &'a SpeculationLog,
    /// By loop. Across calls a value lives in the frame, from where it comes no cheaper than anew.
    calls_often: Vec<bool>,
    /// What the accesses in loops suggest of the old graph's arrays.
    element_kinds: FxHashMap<Value, Kind>,
    hoisted_loads: FxHashMap<HoistedLoad, Value>,
}

#[derive(PartialEq, Eq, Hash)]
struct HoistedLoad {
    loop_index: usize,
    access: Access,
    address: Args,
}

impl Hooks for Hoisting<'_> {
    fn replace(&mut self, copier: &mut Copier, node: &Node, args: &[Value]) -> Option<Value> {
        // The marker of a box is no code, so moving it gains nothing.
        let is_movable = matches!(node.op, Op::Load(_)) || node.op.is_pure() && !matches!(node.op, Op::Boxed(_));
        if !is_movable {
            return None;
        }
        for index in loops_to_leave(copier, node.block, args) {
            if self.calls_often[index] {
                continue;
            }
            let hoisted = match node.op {
                Op::Load(access) => self.hoist_load(copier, index, node, access, args),
                _ => hoist_pure(copier, index, node, args),
            };
            if hoisted.is_some() {
                return hoisted;
            }
        }
        None
    }

    fn secure(&mut self, copier: &mut Copier, guard: Guard) -> bool {
        if copier.cfg.loop_of(guard.block).is_none() {
            return false;
        }
        let Simplified::Open(condition) = copier.build.simplify(guard.condition) else { return false };
        for index in loops_to_leave(copier, guard.block, &guard.condition.operands) {
            if self.hoist_guard(copier, index, Guard { condition, ..guard }) {
                copier.build.assume(condition);
                return true;
            }
        }
        false
    }
}

/// The loops that a node with these arguments could leave with a gain, from the outside in.
fn loops_to_leave(copier: &Copier, block: Block, args: &[Value]) -> Vec<usize> {
    let mut loops = Vec::new();
    for index in copier.cfg.loops_around(block) {
        if !copier.are_invariant(index, args) {
            break;
        }
        if copier.old_loop(index).runs_per_entry(block) >= MIN_GAIN {
            loops.push(index);
        }
    }
    loops.reverse();
    loops
}

impl<'a> Hoisting<'a> {
    pub fn new(graph: &Graph, cfg: &Cfg, speculations: &'a SpeculationLog) -> Self {
        let mut calls_often = vec![false; cfg.loops.len()];
        let mut element_kinds = FxHashMap::default();
        for &block in &cfg.order {
            if cfg.loop_of(block).is_none() {
                continue;
            }
            for &value in &graph[block].body {
                match graph[value].op {
                    Op::Load(access) | Op::Store(access, _) => {
                        if let Alias::Element(kind) = access.alias {
                            element_kinds.insert(graph[value].args[0], kind);
                        }
                    }
                    Op::Call(_) => {
                        for index in cfg.loops_around(block) {
                            let iterations = cfg.frequency(cfg.loops[index].header);
                            calls_often[index] |= cfg.frequency(block) >= HOT_CALL_SHARE * iterations;
                        }
                    }
                    _ => {}
                }
            }
        }
        Self { speculations, calls_often, element_kinds, hoisted_loads: FxHashMap::default() }
    }

    fn hoist_guard(&self, copier: &mut Copier, index: usize, guard: Guard) -> bool {
        let is_common = copier.old_loop(index).runs_per_iteration(guard.block) >= MIN_GUARD_SHARE;
        if !is_common || !copier.are_invariant(index, &guard.condition.operands) {
            return false;
        }
        let Some(predicate) = guard.condition.predicate.for_any_operands() else { return false };
        let Some(own) = guard.trap.speculation else { return false };
        let start = copier.loop_start(index);
        let site = start.marker.site.at(own);
        let Some(trap) = self.speculations.speculate(site, SpeculationKind::InvariantChecks, Reason::Constraint) else {
            return false;
        };
        let condition = Condition { predicate, ..guard.condition };
        copier.build.in_dominator(start.preheader, |build| build.try_guard(condition, trap, start.marker.state))
    }

    fn hoist_load(
        &mut self,
        copier: &mut Copier,
        index: usize,
        node: &Node,
        access: Access,
        address: &[Value],
    ) -> Option<Value> {
        if access.alias != Alias::ArrayLength && copier.writes.outdates(index, access.alias) {
            return None;
        }
        let facts = copier.build.facts;
        let class = match access.alias {
            Alias::Field { holder, .. } => Some(holder),
            Alias::Element(kind) if access.is_plain() => Some(facts.array_class(kind)),
            Alias::ArrayLength => self.element_kinds.get(&node.args[0]).map(|&kind| facts.array_class(kind)),
            _ => return None,
        };
        let key = HoistedLoad { loop_index: index, access, address: Args::from_slice(address) };
        let hoisted = match self.hoisted_loads.get(&key) {
            Some(&known) => known,
            None if copier.build.knows_content(access, address) => return None,
            None => self.load_before_loop(copier, &key, class, node.stamp)?,
        };
        self.hoisted_loads.insert(key, hoisted);
        copier.build.believe_content(access, address, hoisted);
        Some(hoisted)
    }

    /// `class` is one whose instances have what the load reads.
    fn load_before_loop(
        &self,
        copier: &mut Copier,
        load: &HoistedLoad,
        class: Option<ClassId>,
        stamp: Stamp,
    ) -> Option<Value> {
        let access = load.access;
        let object = load.address[0];
        let start = copier.loop_start(load.loop_index);
        let trap =
            self.speculations.speculate(start.marker.site, SpeculationKind::InvariantClasses, Reason::Constraint);
        copier.build.in_dominator(start.preheader, |build| {
            if !build.stamp(object).is_non_null() {
                return None;
            }
            if !needs_no_class_check(build, object, access) {
                // Values from an OSR entry have no known class, so it may take a guard.
                let class = class?;
                build.facts.class(class, Need::Incidental)?;
                let is_instance = build.is_instance(object, class, false, Null::Impossible);
                if build.decide(is_instance) != Some(true) && !build.try_guard(is_instance, trap?, start.marker.state) {
                    return None;
                }
            }
            if !is_in_bounds(build, access, &load.address) {
                return None;
            }
            // A field's declared type holds anywhere, but an element's may rest on a cast in the loop.
            let stamp = if matches!(access.alias, Alias::Element(_)) { Stamp::of_kind(access.kind) } else { stamp };
            Some(build.load(access, &load.address, stamp))
        })
    }
}

fn hoist_pure(copier: &mut Copier, index: usize, node: &Node, args: &[Value]) -> Option<Value> {
    let preheader = copier.loop_start(index).preheader;
    copier.build.in_dominator(preheader, |build| {
        if may_fault(build, node, args) { None } else { Some(build.copy_pure(node, args, Stamp::any(node.ty))) }
    })
}

/// For a pure node, at the builder's place.
fn may_fault(build: &mut Builder, node: &Node, args: &[Value]) -> bool {
    match node.op {
        Op::ClassOf => !build.stamp(args[0]).is_non_null(),
        Op::MirrorOf => may_be_zero(build, args[0]),
        Op::Binary(Binary::Div | Binary::Rem) if !node.ty.is_float() => may_be_zero(build, args[1]),
        op => {
            op.predicate().is_some_and(|predicate| matches!(predicate.test, Test::InstanceOf { .. } | Test::Subclass))
        }
    }
}

fn may_be_zero(build: &mut Builder, value: Value) -> bool {
    let is_zero = build.is_zero(value);
    build.decide(is_zero) != Some(false)
}

fn needs_no_class_check(build: &Builder, object: Value, access: Access) -> bool {
    let known = build.stamp(object).class.and_then(|class| build.facts.class(class, Need::Incidental));
    match access.alias {
        Alias::Field { is_static, .. } => is_static,
        Alias::ArrayLength => known.is_some_and(|class| class.is_array()),
        _ => false,
    }
}

fn is_in_bounds(build: &mut Builder, access: Access, address: &[Value]) -> bool {
    let Alias::Element(kind) = access.alias else { return true };
    let variable = match address.get(1) {
        Some(&variable) => variable,
        None => build.int(0),
    };
    if build.ty(variable) != Ty::Int || build.stamp(variable).low < 0 {
        return false;
    }
    // The builder has folded the constant part of the index into the offset.
    let first = build.element(kind);
    let constant = (access.offset - first.offset) >> first.scale.unwrap_or(0);
    let index = build.binary_by(Binary::Add, variable, constant.into());
    let length = build.array_length(address[0]);
    build.decide(Test::Below.of(index, length)) == Some(true)
}
