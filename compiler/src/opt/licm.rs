//! Moves invariant arithmetic, loads and guards out of loops, while a graph is rebuilt.
//!
//! A load moves only if what is known before the loop proves its address good. A guard that moves may fail where the
//! original would never have run, so it is a speculation of its own, and resumes at the loop's entry.

use rustc_hash::FxHashMap;

use super::copy::Copier;
use crate::builder::{Builder, Simplified};
use crate::facts::{ClassId, Kind, Need};
use crate::ir::*;

/// Code moves only if it then runs this many times less often.
const MIN_GAIN: f32 = 1.5;
/// A guard moves only if this share of the iterations pass it.
const MIN_GUARD_SHARE: f32 = 0.5;
const HOT_CALL_SHARE: f32 = 0.3;

#[derive(Default)]
pub struct Loop {
    /// One of its operations for each way to outdate a read: by what it writes, and by whether it allocates.
    writers: FxHashMap<(Option<Alias>, bool), Op>,
    /// Across calls a value lives in the frame, from where it comes no cheaper than anew.
    calls_often: bool,
    entry: Option<Entry>,
}

/// A loop's start in the new graph.
#[derive(Clone, Copy)]
pub struct Entry {
    pub preheader: Block,
    header: Block,
    pub site: SpeculationSite,
    pub state: StateId,
}

pub struct Loops {
    loops: Vec<Loop>,
    hoisted_loads: FxHashMap<(usize, Access, Args), Value>,
    /// What the old graph's accesses suggest of arrays.
    element_kinds: FxHashMap<Value, Kind>,
}

impl Loop {
    fn may_write(&self, alias: Alias) -> bool {
        // Most loops that write at all have a call.
        self.writers.contains_key(&(Some(Alias::Unknown), false)) || self.writers.values().any(|op| op.outdates(alias))
    }
}

impl Loops {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut loops: Vec<Loop> = cfg.loops.iter().map(|_| Loop::default()).collect();
        let mut element_kinds = FxHashMap::default();
        for &block in cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_some()) {
            for node in graph[block].body.iter().map(|&value| &graph[value]) {
                if let Op::Load(Access { alias: Alias::Element(kind), .. })
                | Op::Store(Access { alias: Alias::Element(kind), .. }, _) = node.op
                {
                    element_kinds.insert(node.args[0], kind);
                }
                let way = (node.op.writes(), node.op.is_allocation());
                if way == (None, false) {
                    continue;
                }
                for index in cfg.loops_around(block) {
                    loops[index].writers.insert(way, node.op);
                    let is_hot = cfg.frequency(block) >= HOT_CALL_SHARE * cfg.frequency(cfg.loops[index].header);
                    loops[index].calls_often |= is_hot && matches!(node.op, Op::Call(_));
                }
            }
        }
        Self { loops, hoisted_loads: FxHashMap::default(), element_kinds }
    }

    pub fn entry(&self, index: usize) -> Entry {
        self.loops[index].entry.expect("a loop is opened before its body is copied")
    }

    pub fn new_header(&self, index: usize) -> Block {
        self.entry(index).header
    }
}

impl Copier<'_> {
    pub fn open_loop(&mut self, index: usize) {
        let (preheader, (site, state)) = (self.build.block(), entry_marker(self.old, self.cfg, index));
        let state = self.state(state);
        let header = self.open_header(index);
        self.loops.loops[index].entry = Some(Entry { preheader, header, site, state });
    }

    pub fn open_header(&mut self, index: usize) -> Block {
        self.build.open_loop(|alias| self.loops.loops[index].may_write(alias))
    }

    pub fn is_invariant(&self, index: usize, values: &[Value]) -> bool {
        values.iter().all(|&value| self.build.is_available_in(value, self.loops.entry(index).preheader))
    }

    /// How many times as often as the loop's entry the block runs.
    pub fn gain(&self, block: Block, index: usize) -> f32 {
        self.cfg.frequency(block) / self.cfg.frequency(self.old[self.cfg.loops[index].header].predecessors[0])
    }

    /// Returns what stands for the node, if it has been dealt with.
    pub fn hoist(&mut self, node: &Node, args: &[Value]) -> Option<Value> {
        let speculations = self.speculations.filter(|_| self.cfg.loop_of(node.block).is_some())?;
        let mut loops: Vec<usize> =
            self.cfg.loops_around(node.block).take_while(|&index| self.is_invariant(index, args)).collect();
        loops.retain(|&index| self.gain(node.block, index) >= MIN_GAIN);
        if let Op::Guard(predicate, trap) = node.op {
            let Simplified::Open(condition) = self.build.simplify(predicate.on(args)) else { return None };
            let moved =
                loops.into_iter().rev().any(|index| self.hoist_guard(speculations, index, node.block, condition, trap))
                    || self.check_range_before_loop(speculations, node, condition, trap);
            moved.then(|| self.build.assume(condition))?;
            return Some(self.build.int(0));
        }
        loops.retain(|&index| !self.loops.loops[index].calls_often);
        loops.into_iter().rev().find_map(|index| match node.op {
            Op::Boxed(_) => None,
            Op::Load(access) => {
                let hoisted = self.hoist_load(speculations, index, node, access, args)?;
                self.build.believe_content(access, args, hoisted);
                Some(hoisted)
            }
            op if op.is_pure() => self.build.in_dominator(self.loops.entry(index).preheader, |build| {
                is_safe_anywhere(build, node, args).then(|| build.copy_pure(node, args, Stamp::any(node.ty)))
            }),
            _ => None,
        })
    }

    fn hoist_guard(
        &mut self,
        speculations: &SpeculationLog,
        index: usize,
        block: Block,
        mut condition: Condition,
        trap: Trap,
    ) -> bool {
        let entry = self.loops.entry(index);
        let share = self.cfg.frequency(block) / self.cfg.frequency(self.cfg.loops[index].header);
        let speculation = trap.speculation.and_then(|own| {
            speculations.speculate(entry.site.at(own), SpeculationKind::InvariantChecks, Reason::Constraint)
        });
        let Some(trap) =
            speculation.filter(|_| share >= MIN_GUARD_SHARE && self.is_invariant(index, &condition.operands))
        else {
            return false;
        };
        match &mut condition.predicate.test {
            Test::InstanceOf { null: null @ Null::Impossible, .. } => *null = Null::Fails,
            Test::Subclass => return false,
            _ => {}
        }
        self.build.in_dominator(entry.preheader, |build| guard_unless_hopeless(build, condition, trap, entry.state))
    }

    fn hoist_load(
        &mut self,
        speculations: &SpeculationLog,
        index: usize,
        node: &Node,
        access: Access,
        args: &[Value],
    ) -> Option<Value> {
        let (facts, entry) = (self.build.facts, self.loops.entry(index));
        let class = match access.alias {
            _ if self.loops.loops[index].may_write(access.alias) && access.alias != Alias::ArrayLength => return None,
            Alias::Field { holder, .. } => Some(holder),
            Alias::Element(kind) if access.is_plain() => Some(facts.array_class(kind)),
            Alias::ArrayLength => self.loops.element_kinds.get(&node.args[0]).map(|&kind| facts.array_class(kind)),
            _ => return None,
        };
        let key = (index, access, Args::from_slice(args));
        if let Some(known) = self.loops.hoisted_loads.get(&key) {
            return Some(*known);
        }
        if self.build.knows_content(access, args) {
            return None;
        }
        let speculation = speculations.speculate(entry.site, SpeculationKind::InvariantClasses, Reason::Constraint);
        let value = self.build.in_dominator(entry.preheader, |build| {
            let is_good = build.stamp(args[0]).is_non_null()
                && has_class(build, args[0], access, class, speculation.map(|trap| (trap, entry.state)))
                && is_in_bounds(build, access, args);
            // A field's declared type holds anywhere, but an element's may rest on a cast in the loop.
            let stamp =
                if matches!(access.alias, Alias::Element(_)) { Stamp::of_kind(access.kind) } else { node.stamp };
            is_good.then(|| build.load(access, args, stamp))
        })?;
        self.loops.hoisted_loads.insert(key, value);
        Some(value)
    }
}

pub fn entry_marker(graph: &Graph, cfg: &Cfg, index: usize) -> (SpeculationSite, StateId) {
    let before = &graph[graph[cfg.loops[index].header].predecessors[0]].body;
    let marker = before.iter().rev().find_map(|&value| match graph[value] {
        Node { op: Op::LoopEntry(site), state: Some(state), .. } => Some((site, state)),
        _ => None,
    });
    marker.expect("each loop has its entry marked")
}

pub fn guard_unless_hopeless(build: &mut Builder, condition: Condition, trap: Trap, state: StateId) -> bool {
    let may_pass = build.decide(condition) != Some(false);
    if may_pass {
        build.guard(condition, trap, state);
    }
    may_pass
}

fn is_safe_anywhere(build: &mut Builder, node: &Node, args: &[Value]) -> bool {
    match node.op {
        Op::ClassOf => build.stamp(args[0]).is_non_null(),
        Op::MirrorOf => {
            let is_zero = build.is_zero(args[0]);
            build.decide(is_zero) == Some(false)
        }
        Op::Binary(Binary::Div | Binary::Rem) if !node.ty.is_float() => {
            let is_zero = build.is_zero(args[1]);
            build.decide(is_zero) == Some(false)
        }
        op => {
            !op.predicate().is_some_and(|predicate| matches!(predicate.test, Test::InstanceOf { .. } | Test::Subclass))
        }
    }
}

/// Whether the object has what the access reads, if need be by a guard. Values from an OSR entry have no known class.
fn has_class(
    build: &mut Builder,
    object: Value,
    access: Access,
    class: Option<ClassId>,
    speculation: Option<(Trap, StateId)>,
) -> bool {
    let known = build.stamp(object).class.and_then(|known| build.facts.class(known, Need::Incidental));
    let is_static = matches!(access.alias, Alias::Field { is_static: true, .. });
    if is_static || access.alias == Alias::ArrayLength && known.is_some_and(|known| known.is_array()) {
        return true;
    }
    let Some(class) = class.filter(|&class| build.facts.class(class, Need::Incidental).is_some()) else {
        return false;
    };
    let is_instance = build.is_instance(object, class, false, Null::Impossible);
    build.decide(is_instance) == Some(true)
        || speculation.is_some_and(|(trap, state)| guard_unless_hopeless(build, is_instance, trap, state))
}

fn is_in_bounds(build: &mut Builder, access: Access, args: &[Value]) -> bool {
    let Alias::Element(kind) = access.alias else { return true };
    let first = build.element(kind);
    let variable = args.get(1).copied().unwrap_or_else(|| build.int(0));
    if build.ty(variable) != Ty::Int || build.stamp(variable).low < 0 {
        return false;
    }
    let index =
        build.binary_by(Binary::Add, variable, ((access.offset - first.offset) >> first.scale.unwrap_or(0)).into());
    let length = build.array_length(args[0]);
    build.decide(Test::Below.of(index, length)) == Some(true)
}
