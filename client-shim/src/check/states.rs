//! The checks of debug information: values, frames, oop maps and virtual objects.

use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::frame::Resume;
use jitserver_proto::v1::value::Location;
use jitserver_proto::v1::{DebugInfo, Frame, Kind, Value, VirtualObject};

use super::{Checker, Inspector, OopLocation, countable};
use crate::failure::{Failure, Result, require};
use crate::id_numbers::FromMessage;
use crate::isa::{FIRST_FLOAT_REGISTER, REGISTERS};

const MAX_DEPTH: usize = 1000;

/// How a field or element of some kind appears in a state.
fn widened(kind: Kind) -> Kind {
    if matches!(kind, Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short) { Kind::Int } else { kind }
}

impl<'a, Vm: Inspector> Checker<'_, 'a, Vm> {
    fn stack_slot(&self, offset: u32, size: u32) -> Result<()> {
        let fits = offset.is_multiple_of(size) && offset < self.stack_bytes;
        require!(fits, "{size} bytes at stack offset {offset} are misaligned or beyond the frame");
        if offset > self.vm.max_stack_offset() {
            return Err(Failure::TooLarge(format!("it has a value at stack offset {offset}")));
        }
        Ok(())
    }

    /// Eight bytes below the return address.
    pub(super) fn frame_slot(&self, offset: u32) -> Result<()> {
        require!(offset < self.code.frame_size.saturating_sub(8), "stack offset {offset} is beyond the frame");
        self.stack_slot(offset, 8)
    }

    pub(super) fn tables(&mut self) -> Result<()> {
        for value in &self.code.values {
            self.value(value)?;
        }
        for (frame, index) in self.code.frames.iter().zip(0..) {
            self.frame(frame, index)?;
        }
        Ok(())
    }

    fn value(&mut self, value: &Value) -> Result<()> {
        let kind = value.kind();
        let is_valid = match value.location {
            _ if widened(kind) != kind || value.narrow && kind != Kind::Object => false,
            None => kind == Kind::Void,
            Some(_) if kind == Kind::Void => false,
            Some(Location::Register(number)) => {
                number < REGISTERS && (number >= FIRST_FLOAT_REGISTER) == matches!(kind, Kind::Float | Kind::Double)
            }
            Some(Location::StackOffset(offset)) => {
                let is_short = value.narrow || matches!(kind, Kind::Int | Kind::Float);
                self.stack_slot(offset, if is_short { 4 } else { 8 }).map(|()| true)?
            }
            Some(Location::Constant(id)) if kind == Kind::Object && id != 0 => match u32::try_from(id) {
                Ok(id) => self.vm.object(ObjectId::required(id)?).map(|_| true)?,
                Err(_) => false,
            },
            Some(Location::Constant(_)) => true,
            Some(Location::VirtualObject(_)) => kind == Kind::Object,
        };
        require!(is_valid, "{value:?} is no value");
        Ok(())
    }

    fn value_at(&self, index: u32) -> Result<&'a Value> {
        self.code.values.get(index as usize).ok_or_else(|| Failure::Malformed(format!("there is no value {index}")))
    }

    fn frame(&mut self, frame: &Frame, index: u32) -> Result<()> {
        require!(frame.caller.is_none_or(|caller| caller < index), "frame {index} comes before its caller");
        // Or redefining the method would leave this code in use.
        require!(self.code.methods.contains(&frame.method), "the method of frame {index} is not among its methods");
        require!(frame.caller.is_some() || frame.method == self.code.methods[0], "frame {index} has no caller");
        let id = MethodId::required(frame.method)?;
        let method = self.vm.method(id)?;
        let in_method = |what: String| Failure::Malformed(format!("a frame of {} has {what}", self.vm.label(id)));
        if !(-1..method.code_size as i32).contains(&frame.bci) {
            return Err(in_method(format!("bci {}", frame.bci)));
        }
        let locals = frame.locals.len();
        let stack = frame.stack.len();
        let stack_fits =
            if frame.resume() == Resume::Rethrow { stack == 1 } else { stack <= method.max_stack as usize };
        let lacks_locals = locals != method.max_locals as usize;
        if lacks_locals && locals != 0 || !stack_fits {
            return Err(in_method(format!("{locals} locals and {stack} stack slots at bci {}", frame.bci)));
        }
        for slots in [&frame.locals, &frame.stack] {
            let mut is_second_half = false;
            for &slot in slots {
                let kind = self.value_at(slot)?.kind();
                if is_second_half && kind != Kind::Void {
                    break;
                }
                is_second_half = matches!(kind, Kind::Long | Kind::Double);
            }
            if is_second_half {
                return Err(in_method(format!("a long or double without a dead slot at bci {}", frame.bci)));
            }
        }
        self.lacks_locals.push(lacks_locals);
        countable(frame.locks.len(), "locks")?;
        for lock in &frame.locks {
            require!(self.value_at(lock.owner)?.kind() == Kind::Object, "a lock's owner is no object");
            self.frame_slot(lock.box_offset)?;
        }
        Ok(())
    }

    pub(super) fn debug(&mut self, debug: &DebugInfo, may_deoptimize: bool) -> Result<()> {
        countable(debug.references.len(), "references")?;
        countable(debug.virtual_objects.len(), "virtual objects")?;
        for reference in debug.references.iter().map(|&entry| OopLocation::from(entry)) {
            let position = reference.position;
            if reference.on_stack {
                self.stack_slot(position, reference.size())?;
            } else {
                require!(position < FIRST_FLOAT_REGISTER, "a reference is in register {position}");
            }
        }
        let saved = debug.saved_registers.len();
        require!(
            saved == debug.saved_offsets.len() && saved <= REGISTERS as usize,
            "the saved registers are miscounted"
        );
        require!(debug.saved_registers.iter().all(|&number| number < REGISTERS), "a saved register is none");
        for &offset in &debug.saved_offsets {
            self.frame_slot(offset)?;
        }
        for object in &debug.virtual_objects {
            self.virtual_object(object, debug)?;
        }

        require!(debug.frame.is_none() == self.stubs.is_none(), "a state has frames if and only if it is a method's");
        let mut next = debug.frame;
        let mut depth = 0;
        while let Some(index) = next {
            require!((index as usize) < self.code.frames.len(), "there is no frame {index}");
            require!(depth < MAX_DEPTH, "a state has more than {MAX_DEPTH} frames");
            require!(!(may_deoptimize && self.lacks_locals[index as usize]), "frame {index} has no locals");
            let frame = &self.code.frames[index as usize];
            let owners = frame.locks.iter().map(|lock| &lock.owner);
            for &value in frame.locals.iter().chain(&frame.stack).chain(owners) {
                self.in_state(value, debug)?;
            }
            next = frame.caller;
            depth += 1;
        }
        Ok(())
    }

    /// A reference that the oop map lacks would be stale after a collection.
    fn in_state(&self, index: u32, debug: &DebugInfo) -> Result<()> {
        let value = self.value_at(index)?;
        let entry = match value.location {
            _ if value.kind != Kind::Object as i32 => return Ok(()),
            Some(Location::VirtualObject(index)) => {
                require!((index as usize) < debug.virtual_objects.len(), "there is no virtual object {index}");
                return Ok(());
            }
            Some(Location::Register(number)) => number << 2,
            Some(Location::StackOffset(offset)) => offset << 2 | 2,
            _ => return Ok(()),
        };
        require!(debug.references.contains(&(entry | u32::from(value.narrow))), "{value:?} is not in the oop map");
        Ok(())
    }

    fn virtual_object(&mut self, object: &VirtualObject, debug: &DebugInfo) -> Result<()> {
        countable(object.values.len(), "fields")?;
        let class = ClassId::required(object.class)?;
        let expected = self.vm.contents(class, object.values.len())?;
        let actual =
            object.values.iter().map(|&index| self.value_at(index).map(Value::kind)).collect::<Result<Vec<_>>>()?;
        let fits = expected.into_iter().map(widened).eq(actual);
        require!(fits, "the values of a virtual {} do not match its fields", self.vm.class_name(class));
        for &value in &object.values {
            self.in_state(value, debug)?;
        }
        Ok(())
    }
}
