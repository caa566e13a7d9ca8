//! What the VM needs to know of a frame that is stopped: its references, and the interpreter frames that it stands for.

use std::hash::Hash;

use super::*;
use crate::backend::regalloc::Snapshot;
use crate::code::{self, DebugInfo, DebugValue, Lock, Place, Reference, Resume, VirtualObject};
use crate::facts::{Kind, Need};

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
        let mut items: Vec<(T, u32)> = self.0.into_iter().collect();
        items.sort_unstable_by_key(|item| item.1);
        items.into_iter().map(|item| item.0).collect()
    }
}

#[derive(Default)]
pub struct DebugTables {
    values: Table<DebugValue>,
    frames: Table<code::Frame>,
}

impl DebugTables {
    pub fn into_tables(self) -> (Vec<DebugValue>, Vec<code::Frame>) {
        (self.values.into_vec(), self.frames.into_vec())
    }
}

/// One site's share.
struct Described<'s> {
    snapshot: &'s Snapshot,
    identities: Vec<u32>,
    objects: Vec<VirtualObject>,
    locks: usize,
    drops_objects: bool,
}

impl<'s> Described<'s> {
    fn new(snapshot: &'s Snapshot) -> Self {
        Self { snapshot, identities: Vec::new(), objects: Vec::new(), locks: 0, drops_objects: false }
    }
}

impl AllocatedNode {
    pub(super) fn snapshot(&self) -> &Snapshot {
        self.snapshot.as_ref().expect("a node that the VM may see has a snapshot")
    }
}

impl Emitter<'_> {
    pub fn safepoint_info(&mut self, allocated: &AllocatedNode) -> DebugInfo {
        self.debug_info(self.graph[allocated.value].state, allocated.snapshot(), &allocated.snapshot().references)
    }

    /// For a faulting instruction that has somewhere to go on.
    pub fn fault_info(&mut self) -> DebugInfo {
        DebugInfo { frame: Some(self.bare_frame(0)), ..DebugInfo::default() }
    }

    /// No state is for a site at which the VM never deoptimises.
    pub fn debug_info(&mut self, state: Option<StateId>, snapshot: &Snapshot, references: &[Location]) -> DebugInfo {
        let mut site = Described::new(snapshot);
        let frame = match state {
            Some(state) => self.describe_frame(state, &mut site),
            None => {
                let body = self.input.facts.body(self.input.request.method, Need::Incidental);
                self.bare_frame(body.expect("it was parsed").bytecode.max_locals)
            }
        };
        let places = references.iter().filter_map(|&location| self.source(location).ok());
        let references = places.map(|place| Reference { place, narrow: false }).collect();
        DebugInfo { frame: Some(frame), references, virtual_objects: site.objects, saved_registers: Vec::new() }
    }

    /// The state with an exception in place of its operands, and without its virtual objects.
    pub fn rethrow_info(&mut self, state: StateId, snapshot: &Snapshot, exception: Register) -> DebugInfo {
        let (place, mut site) =
            (Place::Register(exception.0), Described { drops_objects: true, ..Described::new(snapshot) });
        let stack = vec![self.debug.values.index(DebugValue::At { kind: Kind::Object, place, narrow: false })];
        let frame = code::Frame { resume: Resume::Rethrow, stack, ..self.frame_of(state, &mut site) };
        let places = snapshot.references.iter().filter_map(|&location| self.source(location).ok());
        let references = places.chain([place]).map(|place| Reference { place, narrow: false }).collect();
        DebugInfo { frame: Some(self.debug.frames.index(frame)), references, ..DebugInfo::default() }
    }

    fn bare_frame(&mut self, locals: u16) -> u32 {
        let locals = vec![self.debug.values.index(DebugValue::Dead); locals.into()];
        let (method, resume) = (self.input.request.method, Resume::Reexecute);
        let frame = code::Frame { caller: None, method, bci: 0, resume, locals, stack: Vec::new(), locks: Vec::new() };
        self.debug.frames.index(frame)
    }

    fn describe_frame(&mut self, state: StateId, site: &mut Described) -> u32 {
        let frame = self.frame_of(state, site);
        self.debug.frames.index(frame)
    }

    fn frame_of(&mut self, state: StateId, site: &mut Described) -> code::Frame {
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
                box_offset: self.frame.lock_box(site.locks).offset as u32,
                eliminated,
            });
            site.locks += 1;
        }
        let (method, bci, resume) = (state.method, state.bci as i32, state.resume);
        code::Frame { caller, method, bci, resume, locals, stack, locks }
    }

    fn describe_value(&mut self, value: Option<Value>, site: &mut Described) -> u32 {
        let Some(value) = value else { return self.debug.values.index(DebugValue::Dead) };
        let kind: Kind = self.graph[value].ty.kind();
        let described = match self.graph[value].op {
            Op::Constant(bits) => DebugValue::Constant { kind, bits },
            Op::Virtual { .. } if site.drops_objects => DebugValue::Dead,
            Op::Virtual { class, identity, is_box } => {
                let known = site.identities.iter().position(|&known| known == identity);
                let index = known.unwrap_or(site.objects.len());
                if known.is_none() {
                    site.identities.push(identity);
                    site.objects.push(VirtualObject { class, values: Vec::new(), is_box });
                    site.objects[index].values =
                        self.graph[value].args.iter().map(|&field| self.describe_value(Some(field), site)).collect();
                }
                DebugValue::Virtual(index as u32)
            }
            _ => DebugValue::At {
                kind,
                place: self.source(site.snapshot.location(value)).expect("it is no constant"),
                narrow: false,
            },
        };
        self.debug.values.index(described)
    }
}
