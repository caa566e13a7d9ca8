//! A method's control flow and links: as much of its bytecode as the prefetch needs.

use jitserver_proto::v1::body::Handler;
use jitserver_proto::v1::{Body, CallLink, Profile, ProfileRecord};

use parking_lot::Mutex;

use super::sent::MethodTraits;
use crate::id_types::PoolId;
use crate::opcode::*;

/// With fewer counts than this, the compiler lets a branch go either way.
const MIN_SAMPLES: u32 = 40;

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
    Call(CallLink, MethodTraits),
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

impl Outline {
    pub fn of(body: &Body) -> Self {
        let code = &body.code;
        let unsigned =
            |at: usize, size: usize| code[at..at + size].iter().fold(0, |all, &byte| all << 8 | u32::from(byte));
        let (mut steps, mut switches) = (Vec::new(), Vec::new());
        let mut bci = 0;
        while let Some(&opcode) = code.get(bci) {
            let target = |at: usize| (bci as u32).wrapping_add(unsigned(at, 4));
            let mut next = bci + length(opcode);
            let step = match opcode {
                LDC => Some((LDC, unsigned(bci + 1, 1))),
                LDC_W | LDC2_W => Some((LDC, unsigned(bci + 1, 2))),
                CHECKCAST => Some((INSTANCEOF, unsigned(bci + 1, 2))),
                INVOKEDYNAMIC => Some((opcode, unsigned(bci + 1, 4))),
                GETSTATIC..=INVOKEINTERFACE | NEW | ANEWARRAY | INSTANCEOF | MULTIANEWARRAY => {
                    Some((opcode, unsigned(bci + 1, 2)))
                }
                IFEQ..=JSR | IFNULL | IFNONNULL => {
                    let opcode = if matches!(opcode, GOTO | JSR) { opcode } else { IFEQ };
                    Some((opcode, (bci as u32).wrapping_add(unsigned(bci + 1, 2) as i16 as u32)))
                }
                GOTO_W => Some((GOTO, target(bci + 1))),
                JSR_W => Some((JSR, target(bci + 1))),
                IRETURN..=RETURN | ATHROW | RET => Some((RETURN, 0)),
                TABLESWITCH | LOOKUPSWITCH => {
                    let start = (bci + 4) & !3;
                    let (cases, stride) = match opcode {
                        TABLESWITCH => (unsigned(start + 8, 4).wrapping_sub(unsigned(start + 4, 4)) + 1, 4),
                        _ => (unsigned(start + 4, 4), 8),
                    };
                    let cases = (0..cases as usize).map(|case| start + 12 + case * stride);
                    next = start + 16 - stride + cases.len() * stride;
                    switches.push(std::iter::once(start).chain(cases).map(target).collect());
                    Some((TABLESWITCH, switches.len() as u32 - 1))
                }
                WIDE => {
                    next = bci + if code[bci + 1] == IINC { 6 } else { 4 };
                    (code[bci + 1] == RET).then_some((RETURN, 0))
                }
                _ => None,
            };
            steps.extend(step.map(|(opcode, operand)| Step { bci: bci as u16, opcode, operand }));
            bci = next;
        }
        let cache = Mutex::new(StepCache { steps: vec![StepState::Open; steps.len()], ..StepCache::default() });
        Self {
            cache,
            pool: PoolId(body.pool),
            handlers: body.handlers.clone().into(),
            steps: steps.into(),
            switches: switches.into(),
        }
    }

    /// The field accesses and calls, in order.
    pub fn members(&self) -> impl Iterator<Item = Step> {
        self.steps.iter().copied().filter(|step| matches!(step.opcode, GETSTATIC..=INVOKEDYNAMIC))
    }

    /// The steps with a link that, by the profile, have been reached from `entry`.
    pub fn reached<'a>(&self, entry: u32, profile: &'a Profile) -> Vec<Reached<'a>> {
        let records = &profile.records;
        let record = |bci: u32| records.binary_search_by_key(&bci, |record| record.bci).ok().map(|at| &records[at]);
        let thrown: Vec<u32> = records.iter().filter(|record| record.exception_seen).map(|record| record.bci).collect();
        let entered = |handler: &&Handler| {
            records.is_empty() || thrown.iter().any(|bci| (handler.start..handler.end).contains(bci))
        };
        let mut pending: Vec<u32> = self.handlers.iter().filter(entered).map(|handler| handler.handler).collect();
        pending.push(entry);
        let (mut seen, mut reached) = (vec![false; self.steps.len()], Vec::with_capacity(self.steps.len()));
        while let Some(start) = pending.pop() {
            let first = self.steps.partition_point(|step| u32::from(step.bci) < start);
            for (index, &step) in self.steps.iter().enumerate().skip(first) {
                if std::mem::replace(&mut seen[index], true) {
                    break;
                }

                let counts = || {
                    record(step.bci.into())
                        .map(|it| &it.counts[..])
                        .filter(|it| it.iter().any(|&count| count >= MIN_SAMPLES))
                };
                let is_taken =
                    |counts: Option<&[u32]>, way: usize| counts.is_none_or(|counts| counts.get(way) != Some(&0));
                let goes_on = match step.opcode {
                    RETURN => false,
                    GOTO | JSR => {
                        pending.push(step.operand);
                        step.opcode == JSR
                    }
                    IFEQ => {
                        let counts = counts();
                        pending.extend(is_taken(counts, 0).then_some(step.operand));
                        is_taken(counts, 1)
                    }
                    TABLESWITCH => {
                        let (counts, targets) = (counts(), self.switches[step.operand as usize].iter().enumerate());
                        pending.extend(targets.filter(|&(way, _)| is_taken(counts, way)).map(|(_, &target)| target));
                        false
                    }
                    _ => {
                        let is_call = matches!(step.opcode, INVOKEVIRTUAL..=INVOKEDYNAMIC);
                        reached.push(Reached {
                            index,
                            step,
                            record: is_call.then(|| record(step.bci.into())).flatten(),
                        });
                        true
                    }
                };
                if !goes_on {
                    break;
                }
            }
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reached_operands(code: &[u8], records: &[(u32, &[u32])]) -> Vec<u32> {
        let records =
            records.iter().map(|&(bci, counts)| ProfileRecord { bci, counts: counts.into(), ..Default::default() });
        let profile = Profile { records: records.collect(), ..Profile::default() };
        let outline = Outline::of(&Body { code: code.into(), ..Body::default() });
        let mut operands: Vec<_> = outline.reached(0, &profile).iter().map(|reached| reached.step.operand).collect();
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
