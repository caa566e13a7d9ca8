//! What the VM needs to know of a frame that is stopped: its references, and the interpreter frames that it stands for.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Input;
use super::frame::Frame;
use super::regalloc::{AllocatedNode, Register, Snapshot, ValueAt};
use crate::code::{self, DebugInfo, DebugValue, Lock, Place, Reference, Resume, VirtualObject};
use crate::facts::{Kind, Need};
use crate::ir::{Graph, Op, StateId, Ty, Value};

/// Numbers things in the order of their first appearance.
struct Table<T>(FxHashMap<T, u32>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Hash + Eq> Table<T> {
    fn index(&mut self, item: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(item).or_insert(next)
    }

    fn into_vec(self) -> Vec<T> {
        let mut numbered: Vec<(T, u32)> = self.0.into_iter().collect();
        numbered.sort_unstable_by_key(|&(_, index)| index);
        numbered.into_iter().map(|(item, _)| item).collect()
    }
}

/// Describes the sites of one method. Equal values and frames are stored once.
pub struct DebugRecorder<'a> {
    input: &'a Input<'a>,
    graph: &'a Graph,
    frame: Frame<'a>,
    values: Table<DebugValue>,
    frames: Table<code::Frame>,
}

/// One site's share.
struct SiteRecord<'s> {
    snapshot: &'s Snapshot,
    identities: Vec<u32>,
    objects: Vec<VirtualObject>,
    locks: usize,
    drops_objects: bool,
}

impl<'s> SiteRecord<'s> {
    fn new(snapshot: &'s Snapshot) -> Self {
        Self { snapshot, identities: Vec::new(), objects: Vec::new(), locks: 0, drops_objects: false }
    }
}

impl<'a> DebugRecorder<'a> {
    pub fn new(input: &'a Input<'a>, frame: Frame<'a>) -> Self {
        Self { input, graph: input.graph, frame, values: Table::default(), frames: Table::default() }
    }

    pub fn into_tables(self) -> (Vec<DebugValue>, Vec<code::Frame>) {
        (self.values.into_vec(), self.frames.into_vec())
    }

    pub fn safepoint_info(&mut self, allocated: &AllocatedNode) -> DebugInfo {
        self.debug_info(self.graph[allocated.value].state, allocated.snapshot(), &allocated.snapshot().references)
    }

    /// For a faulting instruction that has somewhere to go on.
    pub fn fault_info(&mut self) -> DebugInfo {
        DebugInfo { frame: Some(self.bare_frame(0)), ..DebugInfo::default() }
    }

    /// Nothing but the state is live at a trap.
    pub fn trap_info(&mut self, state: StateId, snapshot: &Snapshot) -> DebugInfo {
        let mut references = Vec::new();
        for value in self.graph.state_values(state) {
            if self.graph[value].ty.is_reference() {
                references.push(ValueAt { value, location: snapshot.location(value) });
            }
        }
        self.debug_info(Some(state), snapshot, &references)
    }

    /// No state is for a site at which the VM never deoptimises.
    fn debug_info(&mut self, state: Option<StateId>, snapshot: &Snapshot, references: &[ValueAt]) -> DebugInfo {
        let mut site = SiteRecord::new(snapshot);
        let frame = match state {
            Some(state) => self.describe_frame(state, &mut site),
            None => {
                let body = self.input.facts.body(self.input.request.method, Need::Incidental);
                self.bare_frame(body.expect("it was parsed").bytecode.max_locals)
            }
        };
        let references = references.iter().map(|&reference| self.oop_map_entry(reference)).collect();
        DebugInfo { frame: Some(frame), references, virtual_objects: site.objects, saved_registers: Vec::new() }
    }

    /// The state with an exception in place of its operands, and without its virtual objects.
    pub fn rethrow_info(&mut self, state: StateId, snapshot: &Snapshot, exception: Register) -> DebugInfo {
        let place = Place::Register(exception.0);
        let mut site = SiteRecord { drops_objects: true, ..SiteRecord::new(snapshot) };
        let stack = vec![self.values.index(DebugValue::At { kind: Kind::Object, place, narrow: false })];
        let frame = code::Frame { resume: Resume::Rethrow, stack, ..self.frame_of(state, &mut site) };
        let mut references: Vec<_> = snapshot.references.iter().map(|&live| self.oop_map_entry(live)).collect();
        references.push(Reference { place, narrow: false });
        DebugInfo { frame: Some(self.frames.index(frame)), references, ..DebugInfo::default() }
    }

    fn oop_map_entry(&self, reference: ValueAt) -> Reference {
        let place = self.frame.place(reference.location).expect("no constant is live");
        Reference { place, narrow: self.graph[reference.value].ty == Ty::Narrow }
    }

    fn bare_frame(&mut self, locals: u16) -> u32 {
        let locals = vec![self.values.index(DebugValue::Dead); locals.into()];
        let method = self.input.request.method;
        let resume = Resume::Reexecute;
        let frame = code::Frame { caller: None, method, bci: 0, resume, locals, stack: Vec::new(), locks: Vec::new() };
        self.frames.index(frame)
    }

    fn describe_frame(&mut self, state: StateId, site: &mut SiteRecord) -> u32 {
        let frame = self.frame_of(state, site);
        self.frames.index(frame)
    }

    fn frame_of(&mut self, state: StateId, site: &mut SiteRecord) -> code::Frame {
        let state = &self.graph[state];
        let caller = state.caller.map(|caller| self.describe_frame(caller, site));
        let (slots, owners) = state.slots.split_at(state.slots.len() - usize::from(state.locks));
        let mut locals: Vec<u32> = slots.iter().map(|&slot| self.describe_value(slot, site)).collect();
        let stack = locals.split_off(state.locals.into());
        let mut locks = Vec::new();
        for &owner in owners {
            let eliminated = owner.is_some_and(|owner| matches!(self.graph[owner].op, Op::Virtual { .. }));
            locks.push(Lock {
                owner: self.describe_value(owner, site),
                box_offset: self.frame.lock_box_offset(site.locks),
                eliminated,
            });
            site.locks += 1;
        }
        code::Frame { caller, method: state.method, bci: state.bci as i32, resume: state.resume, locals, stack, locks }
    }

    fn describe_value(&mut self, value: Option<Value>, site: &mut SiteRecord) -> u32 {
        let Some(value) = value else { return self.values.index(DebugValue::Dead) };
        let kind: Kind = self.graph[value].ty.kind();
        let described = match self.graph[value].op {
            Op::Constant(bits) => DebugValue::Constant { kind, bits },
            Op::Object(object) => DebugValue::Constant { kind, bits: object.get().into() },
            Op::Virtual { .. } if site.drops_objects => DebugValue::Dead,
            Op::Virtual { class, identity, is_box } => {
                if let Some(known) = site.identities.iter().position(|&known| known == identity) {
                    return self.values.index(DebugValue::Virtual(known as u32));
                }
                // It is listed before its fields, which may lead back to it.
                let index = site.objects.len();
                site.identities.push(identity);
                site.objects.push(VirtualObject { class, values: Vec::new(), is_box });
                for &field in &self.graph[value].args {
                    let described = self.describe_value(Some(field), site);
                    site.objects[index].values.push(described);
                }
                DebugValue::Virtual(index as u32)
            }
            _ => DebugValue::At {
                kind,
                place: self.frame.place(site.snapshot.location(value)).expect("it is no constant"),
                narrow: self.graph[value].ty == Ty::Narrow,
            },
        };
        self.values.index(described)
    }
}
