//! What the interpreter and C1 have counted: HotSpot's `MethodData`.

use jitserver_proto::v1::{Profile, ProfileRecord};

use super::jdk::{NmethodEntry, ReceiverRows};
use super::memory::Ptr;
use super::natives::{self, Argument};
use super::peer::{Class, Ref};
use super::{Klass, Method, Thrown};

const TIER_4: u8 = 4;

/// The invocation counter is not published. It is the first of four counters before `_tenure_traps`.
const COUNTER_BEFORE_TENURE_TRAPS: usize = 16;

/// Gives ids to the classes in a profile.
pub trait ProfiledClasses<'s> {
    /// The class that is loaded at this address, if it has an id. That saves asking the VM.
    fn known(&mut self, address: usize) -> Option<u32>;
    fn name(&mut self, class: Klass<'s>) -> u32;
}

fn saturate(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

impl<'s> Method<'s> {
    /// All but the method's id.
    pub fn profile(self, classes: &mut impl ProfiledClasses<'s>) -> Result<Profile, Thrown> {
        let counters = self.ptr.try_follow(self.offsets().counters);
        let mut profile = Profile {
            compiled_size: self.compiled_size(),
            not_inlinable: counters.is_some_and(|counters| counters.read::<u16>(self.offsets().breakpoints) != 0),
            ..Profile::default()
        };
        let Some(data) = self.ptr.try_follow(self.offsets().data) else { return Ok(profile) };
        let offsets = &self.scope.vm.layout.profile;
        // The lowest bit says that the counter has overflowed.
        let counter: u32 = data.read(offsets.tenure_traps - COUNTER_BEFORE_TENURE_TRAPS);
        profile.invocations = u64::from(counter >> 1).max(u64::from(counter & 1) << 30);
        profile.decompilations = data.read(offsets.decompilations);

        let end = data.read::<u32>(offsets.records_size) as usize;
        let mut position = 0;
        while position < end {
            let (record, size) = self.record(data, position, classes)?;
            profile.records.extend(record);
            position += size;
        }
        self.add_exceptions(data, end, &mut profile.records);
        Ok(profile)
    }

    fn header(self, record: Ptr) -> ProfileRecord {
        let offsets = &self.scope.vm.layout.profile;
        let flags: u8 = record.read(offsets.flags);
        ProfileRecord {
            bci: record.read::<u16>(offsets.bci).into(),
            null_seen: flags >> offsets.null_seen & 1 != 0,
            exception_seen: flags >> offsets.exception_seen & 1 != 0,
            ..ProfileRecord::default()
        }
    }

    /// The record unless it is blank, and its size.
    fn record(
        self,
        data: Ptr,
        position: usize,
        classes: &mut impl ProfiledClasses<'s>,
    ) -> Result<(Option<ProfileRecord>, usize), Thrown> {
        let layout = &self.scope.vm.layout;
        let offsets = &layout.profile;
        let start = data.at(offsets.records + position);
        let cell = |index: usize| start.read::<u64>(offsets.cells + index * 8);
        let mut record = self.header(start);
        let tag = usize::from(start.read::<u8>(offsets.tag));
        let mut is_branch = true;
        let cells = if tag == offsets.branch_tag {
            record.counts = vec![saturate(cell(0)), saturate(cell(2))];
            Some(3)
        } else if tag == offsets.jump_tag {
            record.counts = vec![saturate(cell(0))];
            Some(2)
        } else if tag == offsets.switch_tag {
            let length = cell(0) as usize;
            record.counts = (0..length / 2).map(|case| saturate(cell(1 + 2 * case))).collect();
            Some(1 + length)
        } else {
            is_branch = false;
            if tag == offsets.counter_tag || tag == offsets.typed_call_tag {
                record.counts = vec![saturate(cell(0))];
                (tag == offsets.counter_tag).then_some(1)
            } else if [offsets.type_check_tag, offsets.virtual_call_tag, offsets.typed_virtual_call_tag].contains(&tag)
            {
                self.read_receivers(data, start.at(offsets.cells), &mut record, classes)?;
                (tag != offsets.typed_virtual_call_tag).then_some(offsets.first_receiver + 2 * layout.receiver_rows)
            } else {
                (tag == offsets.bit_tag).then_some(0)
            }
        };
        let size = match cells {
            Some(cells) => offsets.cells + cells * 8,
            None => {
                let arguments = [Argument::Number(data.0 as i64), Argument::Number(position as i64)];
                self.scope.vm.jdk.natives.profile_record_size.int(&arguments)? as usize
            }
        };
        let seen = record.null_seen || record.exception_seen || !record.classes.is_empty();
        Ok(((is_branch || seen || record.counts.iter().any(|&count| count != 0)).then_some(record), size))
    }

    fn read_receivers(
        self,
        data: Ptr,
        cells: Ptr,
        record: &mut ProfileRecord,
        classes: &mut impl ProfiledClasses<'s>,
    ) -> Result<(), Thrown> {
        let layout = &self.scope.vm.layout;
        let first = layout.profile.first_receiver;
        // Some releases count failed type checks downwards.
        let mut others =
            (0..first).map(|index| saturate(cells.read::<i64>(index * 8).unsigned_abs())).fold(0, u32::saturating_add);
        for row in (0..layout.receiver_rows).map(|row| cells.at((first + 2 * row) * 8)) {
            let (address, count) = (row.read::<usize>(0), saturate(row.read(8)));
            if address == 0 || count == 0 {
                continue;
            }
            let class = match classes.known(address) {
                Some(class) => Some(class),
                None => self.receiver(data, row)?.map(|class| classes.name(class)),
            };
            match class.map(|class| (class, record.classes.iter().position(|&other| other == class))) {
                Some((class, None)) => {
                    record.classes.push(class);
                    record.class_counts.push(count);
                }
                // Two threads each claimed a row for it.
                Some((_, Some(index))) => record.class_counts[index] = record.class_counts[index].saturating_add(count),
                None => others = others.saturating_add(count),
            }
        }
        record.counts = vec![others];
        Ok(())
    }

    /// A profile does not keep its classes loaded, so only the VM may follow the pointer.
    fn receiver(self, data: Ptr, row: Ptr) -> Result<Option<Klass<'s>>, Thrown> {
        let (base, offset) = match self.scope.vm.jdk.receiver_rows {
            ReceiverRows::ByAddress => (Ref::NULL, row.0),
            ReceiverRows::ByMethodData => (natives::wrap(Class::MethodData, data), row.0 - data.0),
        };
        let arguments = [Argument::Object(base), Argument::Number(offset as i64)];
        Ok(self.scope.returned_class(self.scope.vm.jdk.natives.type_at.object(&arguments)?))
    }

    /// A bytecode without a record of its own gets a bare one, after the others, when it first throws.
    fn add_exceptions(self, data: Ptr, mut position: usize, records: &mut Vec<ProfileRecord>) {
        let offsets = &self.scope.vm.layout.profile;
        while offsets.records + position + offsets.cells <= data.read::<u32>(offsets.size) as usize {
            let start = data.at(offsets.records + position);
            if usize::from(start.read::<u8>(offsets.tag)) != offsets.bit_tag {
                break;
            }
            let record = self.header(start);
            match records.binary_search_by_key(&record.bci, |other| other.bci) {
                Ok(index) => records[index].exception_seen |= record.exception_seen,
                Err(index) if record.exception_seen => records.insert(index, record),
                Err(_) => {}
            }
            position += offsets.cells;
        }
    }

    /// The code may be freed meanwhile, which gives a wrong size: the code cache stays mapped.
    fn compiled_size(self) -> u32 {
        let offsets = &self.scope.vm.layout.code;
        let code = self.ptr.try_follow(self.offsets().code).filter(|code| code.read::<u8>(offsets.level) == TIER_4);
        code.map_or(0, |code| {
            let entry = match self.scope.vm.jdk.nmethod_entry {
                NmethodEntry::Address(offset) => code.read::<usize>(offset).wrapping_sub(code.0) as u32,
                NmethodEntry::CodeOffset(offset) => code.read(offset),
            };
            code.read::<u32>(offsets.stubs).saturating_sub(entry)
        })
    }

    /// HotSpot counts code that it rejected as decompiled, and after 400 times bars the method from tier 4.
    pub(super) fn uncount_decompilation(self) {
        if let Some(data) = self.ptr.try_follow(self.offsets().data) {
            let count = data.at(self.scope.vm.layout.profile.decompilations);
            // SAFETY: the scope keeps the method's data alive, and HotSpot too updates this counter without a lock.
            unsafe { (count.0 as *mut u32).write_volatile(count.read::<u32>(0).saturating_sub(1)) }
        }
    }
}
