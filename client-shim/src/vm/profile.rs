//! What the interpreter and C1 have counted: HotSpot's `MethodData`.

use jitserver_common::ids::ClassId;
use jitserver_proto::v1::{Profile, ProfileRecord};

use super::jdk::{NmethodEntry, ReceiverRows};
use super::memory::Region;
use super::native_call::wrap;
use super::peer::{Class, Ref};
use super::{Klass, Method, Thrown};

const TIER_4: u8 = 4;

/// The invocation counter is not published. It is the first of four counters before `_tenure_traps`.
const COUNTER_BEFORE_TENURE_TRAPS: usize = 16;

/// Gives ids to the classes in a profile.
pub trait ProfiledClasses<'s> {
    /// The class that is loaded at this address, if it has an id. That saves asking the VM.
    fn known(&mut self, address: usize) -> Option<ClassId>;
    fn name(&mut self, class: Klass<'s>) -> ClassId;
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
            not_inlinable: counters.is_some_and(|counters| counters.read(self.offsets().breakpoints) != 0),
            ..Profile::default()
        };
        let Some(header) = self.ptr.try_follow(self.offsets().data) else { return Ok(profile) };
        let offsets = &self.scope.vm.layout.profile;
        // SAFETY: that is its size in bytes, and it lives as long as its method.
        let data = unsafe { Region::new(header.address(), header.read(offsets.size) as usize) };
        // The lowest bit says that the counter has overflowed.
        let counter: u32 = data.read(offsets.tenure_traps - COUNTER_BEFORE_TENURE_TRAPS);
        profile.invocations = u64::from(counter >> 1).max(u64::from(counter & 1) << 30);
        profile.decompilations = header.read(offsets.decompilations);

        let end = header.read(offsets.records_size) as usize;
        let mut position = 0;
        while position < end {
            // SAFETY: each record starts where the last one ends.
            let (record, size) = unsafe { self.record(data, position, classes)? };
            profile.records.extend(record);
            position += size;
        }
        self.add_exceptions(data, end, &mut profile.records);
        Ok(profile)
    }

    fn header(self, record: Region) -> ProfileRecord {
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
    ///
    /// # Safety
    /// `data` is a `MethodData`, and a record starts at that position.
    unsafe fn record(
        self,
        data: Region,
        position: usize,
        classes: &mut impl ProfiledClasses<'s>,
    ) -> Result<(Option<ProfileRecord>, usize), Thrown> {
        let layout = &self.scope.vm.layout;
        let offsets = &layout.profile;
        let start = data.skip(offsets.records + position);
        let cell = |index: usize| start.read::<u64>(offsets.cells + index * 8);
        let mut record = self.header(start);
        let tag = usize::from(start.read::<u8>(offsets.tag));
        let has_receivers =
            [offsets.type_check_tag, offsets.virtual_call_tag, offsets.typed_virtual_call_tag].contains(&tag);
        // Only the VM knows how many cells some kinds of record have.
        let mut cells = None;
        if tag == offsets.branch_tag {
            record.counts = vec![saturate(cell(0)), saturate(cell(2))];
            cells = Some(3);
        } else if tag == offsets.jump_tag {
            record.counts = vec![saturate(cell(0))];
            cells = Some(2);
        } else if tag == offsets.switch_tag {
            let length = cell(0) as usize;
            record.counts = (0..length / 2).map(|case| saturate(cell(1 + 2 * case))).collect();
            cells = Some(1 + length);
        } else if tag == offsets.counter_tag {
            record.counts = vec![saturate(cell(0))];
            cells = Some(1);
        } else if tag == offsets.typed_call_tag {
            record.counts = vec![saturate(cell(0))];
        } else if has_receivers {
            // SAFETY: the tag says that it has receivers.
            unsafe { self.read_receivers(data, start.skip(offsets.cells), &mut record, classes)? };
            if tag != offsets.typed_virtual_call_tag {
                cells = Some(offsets.first_receiver + 2 * layout.receiver_rows);
            }
        } else if tag == offsets.bit_tag {
            cells = Some(0);
        }
        let size = match cells {
            Some(cells) => offsets.cells + cells * 8,
            None => {
                let record_size = &self.scope.natives().profile_record_size;
                // SAFETY: the caller vouches for both.
                unsafe { record_size.call(self.scope, data.address() as i64, position as i32)? as usize }
            }
        };
        let seen = record.null_seen || record.exception_seen || !record.classes.is_empty();
        let is_branch = [offsets.branch_tag, offsets.jump_tag, offsets.switch_tag].contains(&tag);
        let is_worth_sending = is_branch || seen || record.counts.iter().any(|&count| count != 0);
        Ok((if is_worth_sending { Some(record) } else { None }, size))
    }

    /// # Safety
    /// `data` is a `MethodData`, and the cells are those of one of its records with receivers.
    unsafe fn read_receivers(
        self,
        data: Region,
        cells: Region,
        record: &mut ProfileRecord,
        classes: &mut impl ProfiledClasses<'s>,
    ) -> Result<(), Thrown> {
        let layout = &self.scope.vm.layout;
        let first = layout.profile.first_receiver;
        // Some releases count failed type checks downwards.
        let mut others =
            (0..first).map(|index| saturate(cells.read::<i64>(index * 8).unsigned_abs())).fold(0, u32::saturating_add);
        for row in (0..layout.receiver_rows).map(|row| cells.skip((first + 2 * row) * 8)) {
            let address = row.read::<usize>(0);
            let count = saturate(row.read(8));
            if address == 0 || count == 0 {
                continue;
            }
            let class = match classes.known(address) {
                Some(class) => Some(class),
                // SAFETY: the caller vouches for the rows.
                None => unsafe { self.receiver(data, row)? }.map(|class| classes.name(class)),
            };
            let Some(class) = class.map(ClassId::get) else {
                others = others.saturating_add(count);
                continue;
            };
            match record.classes.iter().position(|&other| other == class) {
                None => {
                    record.classes.push(class);
                    record.class_counts.push(count);
                }
                // Two threads each claimed a row for it.
                Some(index) => record.class_counts[index] = record.class_counts[index].saturating_add(count),
            }
        }
        record.counts = vec![others];
        Ok(())
    }

    /// A profile does not keep its classes loaded, so only the VM may follow the pointer.
    ///
    /// # Safety
    /// `data` is a `MethodData`, and has this row of receivers.
    unsafe fn receiver(self, data: Region, row: Region) -> Result<Option<Klass<'s>>, Thrown> {
        let (base, offset) = match self.scope.vm.jdk.receiver_rows {
            ReceiverRows::ByAddress => (Ref::NULL, row.address()),
            ReceiverRows::ByMethodData => {
                (wrap(self.scope.frame(), Class::MethodData, data.address()), row.address() - data.address())
            }
        };
        // SAFETY: a row starts with a `Klass*`.
        unsafe { self.scope.natives().type_at.call(self.scope, base, offset as i64, false) }
    }

    /// A bytecode without a record of its own gets a bare one, after the others, when it first throws.
    fn add_exceptions(self, data: Region, mut position: usize, records: &mut Vec<ProfileRecord>) {
        let offsets = &self.scope.vm.layout.profile;
        while offsets.records + position + offsets.cells <= data.length() {
            let start = data.skip(offsets.records + position);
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
        let code = self.ptr.try_follow(self.offsets().code).filter(|code| code.read(offsets.level) == TIER_4);
        code.map_or(0, |code| {
            let entry = match self.scope.vm.jdk.nmethod_entry {
                NmethodEntry::Address(offset) => code.read(offset).wrapping_sub(code.address()) as u32,
                NmethodEntry::CodeOffset(offset) => code.read(offset),
            };
            code.read(offsets.stubs).saturating_sub(entry)
        })
    }

    /// HotSpot counts code that it rejected as decompiled, and after 400 times bars the method from tier 4.
    pub(super) fn uncount_decompilation(self) {
        if let Some(data) = self.ptr.try_follow(self.offsets().data) {
            let count = data.at(self.scope.vm.layout.profile.decompilations);
            // SAFETY: the scope keeps the method's data alive, and HotSpot too updates this counter without a lock.
            unsafe { (count.address() as *mut u32).write_volatile(count.get().saturating_sub(1)) }
        }
    }
}
