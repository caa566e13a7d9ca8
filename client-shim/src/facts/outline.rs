//! A method's control flow and links: as much of its bytecode as the prefetch needs.

use jitserver_common::ids::PoolId;
use jitserver_proto::v1::body::Handler;
use jitserver_proto::v1::{Body, Profile, ProfileRecord};
use parking_lot::Mutex;

use super::summary::{CallSummary, MethodTraits};
use crate::opcode::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Step {
    pub bci: u16,
    pub opcode: u8,
    /// As in a `LinkKey`; for a jump its target, and for a switch its place in `switches`.
    pub operand: u32,
}

/// What earlier prefetches have found out, so that the next need not look it up again.
#[derive(Default)]
pub(super) struct StepCache {
    /// `SentFacts::epoch` when it was filled.
    pub epoch: u32,
    /// The server has the catch types, and what entering the method needs.
    pub entry_is_settled: bool,
    /// By step.
    pub steps: Vec<StepState>,
}

#[derive(Clone, Copy)]
pub(super) enum StepState {
    Open,
    /// The server has all that the step needs, in any compilation.
    Settled,
    Call(CallSummary, MethodTraits),
}

/// A step that has been reached.
pub(super) struct Reached<'a> {
    pub index: usize,
    pub step: Step,
    pub record: Option<&'a ProfileRecord>,
}

pub(super) struct Outline {
    pub pool: PoolId,
    pub handlers: Box<[Handler]>,
    pub cache: Mutex<StepCache>,
    steps: Box<[Step]>,
    /// The targets of each, the default first.
    switches: Box<[Box<[u32]>]>,
}

/// A big-endian operand.
fn unsigned(code: &[u8], at: usize, size: usize) -> u32 {
    code[at..at + size].iter().fold(0, |all, &byte| all << 8 | u32::from(byte))
}

/// The step of a bytecode other than a switch, if it has a link or changes the flow.
fn plain_step(code: &[u8], bci: usize) -> Option<Step> {
    let step = |opcode, operand| Some(Step { bci: bci as u16, opcode, operand });
    let operand = |size| unsigned(code, bci + 1, size);
    let near_target = || (bci as u32).wrapping_add(operand(2) as i16 as u32);
    let far_target = || (bci as u32).wrapping_add(operand(4));
    let opcode = code[bci];
    match opcode {
        LDC => step(LDC, operand(1)),
        LDC_W | LDC2_W => step(LDC, operand(2)),
        CHECKCAST => step(INSTANCEOF, operand(2)),
        INVOKEDYNAMIC => step(opcode, operand(4)),
        GETSTATIC..=INVOKEINTERFACE | NEW | ANEWARRAY | INSTANCEOF | MULTIANEWARRAY => step(opcode, operand(2)),
        GOTO | JSR => step(opcode, near_target()),
        IFEQ..GOTO | IFNULL | IFNONNULL => step(IFEQ, near_target()),
        GOTO_W => step(GOTO, far_target()),
        JSR_W => step(JSR, far_target()),
        IRETURN..=RETURN | ATHROW | RET => step(RETURN, 0),
        WIDE if code[bci + 1] == RET => step(RETURN, 0),
        _ => None,
    }
}

/// Adds the switch's targets, the default first, and returns the bci after it.
fn read_switch(code: &[u8], bci: usize, targets: &mut Vec<u32>) -> usize {
    let start = (bci + 1).next_multiple_of(4);
    let word = |index: usize| unsigned(code, start + 4 * index, 4);
    let target = |index: usize| (bci as u32).wrapping_add(word(index));
    targets.push(target(0));
    if code[bci] == TABLESWITCH {
        // The lowest and the highest key, and then a target for each key.
        let cases = word(2).wrapping_sub(word(1)) as usize + 1;
        targets.extend((0..cases).map(|case| target(3 + case)));
        start + 4 * (3 + cases)
    } else {
        // The number of cases, and then a key and a target for each.
        let cases = word(1) as usize;
        targets.extend((0..cases).map(|case| target(3 + 2 * case)));
        start + 4 * (2 + 2 * cases)
    }
}

fn record_at(profile: &Profile, bci: u16) -> Option<&ProfileRecord> {
    let index = profile.records.binary_search_by_key(&u32::from(bci), |record| record.bci).ok()?;
    Some(&profile.records[index])
}

/// Which ways of a branch or switch the compiler will parse, in the order of the profile's counts.
struct Ways<'a> {
    /// Empty if they are too few to rule a way out.
    counts: &'a [u32],
}

impl<'a> Ways<'a> {
    const TAKEN: usize = 0;
    const NOT_TAKEN: usize = 1;

    fn at(profile: &'a Profile, bci: u16, min_samples: u32) -> Self {
        match record_at(profile, bci) {
            Some(record) if record.counts.iter().any(|&count| count >= min_samples) => Self { counts: &record.counts },
            _ => Self { counts: &[] },
        }
    }

    fn has(&self, way: usize) -> bool {
        self.counts.get(way) != Some(&0)
    }
}

impl Outline {
    pub fn of(body: &Body, pool: PoolId) -> Self {
        let code = &body.code;
        let mut steps = Vec::new();
        let mut switches = Vec::new();
        let mut bci = 0;
        while let Some(&opcode) = code.get(bci) {
            if matches!(opcode, TABLESWITCH | LOOKUPSWITCH) {
                steps.push(Step { bci: bci as u16, opcode: TABLESWITCH, operand: switches.len() as u32 });
                let mut targets = Vec::new();
                bci = read_switch(code, bci, &mut targets);
                switches.push(targets.into());
                continue;
            }
            steps.extend(plain_step(code, bci));
            bci += match opcode {
                WIDE if code[bci + 1] == IINC => 6,
                WIDE => 4,
                _ => length(opcode),
            };
        }
        let cache = Mutex::new(StepCache { steps: vec![StepState::Open; steps.len()], ..StepCache::default() });
        Self { cache, pool, handlers: body.handlers.clone().into(), steps: steps.into(), switches: switches.into() }
    }

    /// The field accesses and calls, in order.
    pub fn members(&self) -> impl Iterator<Item = Step> {
        self.steps.iter().copied().filter(|step| matches!(step.opcode, GETSTATIC..=INVOKEDYNAMIC))
    }

    /// The bci of each handler whose range has thrown, or of all if there is no profile.
    fn entered_handlers(&self, profile: &Profile) -> Vec<u32> {
        let records = &profile.records;
        let thrown: Vec<u32> = records.iter().filter(|record| record.exception_seen).map(|record| record.bci).collect();
        let mut entered = Vec::new();
        for handler in &self.handlers {
            if records.is_empty() || thrown.iter().any(|bci| (handler.start..handler.end).contains(bci)) {
                entered.push(handler.handler);
            }
        }
        entered
    }

    /// The steps with a link that, by the profile, have been reached from `entry`.
    pub fn reached<'a>(&self, entry: u32, profile: &'a Profile, min_samples: u32) -> Vec<Reached<'a>> {
        let mut pending = self.entered_handlers(profile);
        pending.push(entry);
        let mut seen = vec![false; self.steps.len()];
        let mut reached = Vec::with_capacity(self.steps.len());
        while let Some(start) = pending.pop() {
            let first = self.steps.partition_point(|step| u32::from(step.bci) < start);
            for (index, &step) in self.steps.iter().enumerate().skip(first) {
                if seen[index] {
                    break;
                }
                seen[index] = true;
                match step.opcode {
                    RETURN => break,
                    GOTO => {
                        pending.push(step.operand);
                        break;
                    }
                    JSR => pending.push(step.operand),
                    IFEQ => {
                        let ways = Ways::at(profile, step.bci, min_samples);
                        if ways.has(Ways::TAKEN) {
                            pending.push(step.operand);
                        }
                        if !ways.has(Ways::NOT_TAKEN) {
                            break;
                        }
                    }
                    TABLESWITCH => {
                        let ways = Ways::at(profile, step.bci, min_samples);
                        for (way, &target) in self.switches[step.operand as usize].iter().enumerate() {
                            if ways.has(way) {
                                pending.push(target);
                            }
                        }
                        break;
                    }
                    INVOKEVIRTUAL..=INVOKEDYNAMIC => {
                        reached.push(Reached { index, step, record: record_at(profile, step.bci) });
                    }
                    _ => reached.push(Reached { index, step, record: None }),
                }
            }
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIN_SAMPLES: u32 = 40;

    fn reached_operands(code: &[u8], records: &[(u32, &[u32])]) -> Vec<u32> {
        let records =
            records.iter().map(|&(bci, counts)| ProfileRecord { bci, counts: counts.into(), ..Default::default() });
        let profile = Profile { records: records.collect(), ..Profile::default() };
        let outline = Outline::of(&Body { code: code.into(), ..Body::default() }, PoolId::new(1).unwrap());
        let mut operands: Vec<_> =
            outline.reached(0, &profile, MIN_SAMPLES).iter().map(|reached| reached.step.operand).collect();
        operands.sort_unstable();
        operands
    }

    #[test]
    fn follows_only_the_branches_that_were_taken() {
        let code = [IFNULL, 0, 6, LDC, 1, RETURN, WIDE, IINC, 0, 0, LDC, LDC, LDC_W, 1, 0, RETURN];
        assert_eq!(reached_operands(&code, &[(0, &[0, 90])]), [1]);
        assert_eq!(reached_operands(&code, &[(0, &[90, 0])]), [256]);
        assert_eq!(reached_operands(&code, &[(0, &[9, 0])]), [1, 256]);
    }

    #[test]
    fn steps_over_both_kinds_of_switch() {
        let words = |words: &[i32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
        let arms = [LDC, 1, RETURN, LDC, 2, RETURN, LDC, 3, RETURN];
        let table = [&[0, TABLESWITCH, 0, 0], &words(&[23, -1, 0, 26, 29])[..], &arms].concat();
        assert_eq!(reached_operands(&table, &[(1, &[50, 0, 5])]), [1, 3]);
        let lookup = [&[LOOKUPSWITCH, 0, 0, 0], &words(&[28, 2, 7, 31, 9, 34])[..], &arms].concat();
        assert_eq!(reached_operands(&lookup, &[(0, &[0, 50, 0])]), [2]);
        assert_eq!(reached_operands(&lookup, &[]), [1, 2, 3]);
    }
}
