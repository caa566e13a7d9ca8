//! Decides conditions, or brings them to the form that is cheapest to test.
//!
//! The answer holds at the builder's place, since it may rest on all that is known there.

use Simplified::{Decided, Open};

use super::{Builder, evaluate};
use crate::facts::{ClassId, ClassInfo, Kind, Need};
use crate::ir::*;

#[derive(Clone, Copy)]
pub enum Simplified {
    Open(Condition),
    Decided(bool),
}

impl Simplified {
    fn negated_if(self, negate: bool) -> Self {
        match self {
            Open(condition) => Open(condition.negated_if(negate)),
            Decided(outcome) => Decided(outcome != negate),
        }
    }
}

impl Builder<'_> {
    pub fn is_null(&mut self, object: Value) -> Condition {
        Test::Equal.of(object, self.zero(Ty::Ref))
    }

    pub fn is_zero(&mut self, number: Value) -> Condition {
        Test::Equal.of(number, self.zero(self.ty(number)))
    }

    pub fn is_negative(&mut self, number: Value) -> Condition {
        Test::Less.of(number, self.zero(self.ty(number)))
    }

    pub fn is_instance(&mut self, object: Value, class: ClassId, exact: bool, null: Null) -> Condition {
        Test::InstanceOf { class, exact, null }.of(object, self.zero(Ty::Ref))
    }

    /// On a dead path everything holds.
    pub fn decide(&mut self, condition: Condition) -> Option<bool> {
        match self.simplify(condition) {
            Open(_) => None,
            Decided(outcome) => Some(outcome),
        }
    }

    pub fn simplify(&mut self, condition: Condition) -> Simplified {
        if self.is_dead() {
            return Decided(true);
        }
        let simplified = self.simplest(condition);
        if let Decided(holds) = simplified {
            self.believe(Subject::DecidedCondition, condition.negated_if(!holds));
        }
        simplified
    }

    fn simplest(&mut self, condition: Condition) -> Simplified {
        let Predicate { test, negated } = condition.predicate;
        let [a, b] = condition.operands.map(|operand| self.as_known_here(operand));
        let simplified = match self.rewrite(test, a, b) {
            Some(Open(other)) => self.simplest(other),
            Some(decided) => decided,
            None => match self.known_outcome(test, [a, b]) {
                Some(outcome) => Decided(outcome),
                None => Open(test.of(a, b)),
            },
        };
        simplified.negated_if(negated)
    }

    /// A constant, if the value can only be that here.
    pub(super) fn as_known_here(&mut self, value: Value) -> Value {
        let stamp = self.stamp(value);
        let ty = self.ty(value);
        let is_known = if ty == Ty::Ref { stamp.is_null() } else { stamp.low == stamp.high };
        if is_known && !self.graph.is_constant(value) { self.graph.constant(ty, stamp.high) } else { value }
    }

    /// An equivalent that is simpler, if there is one.
    fn rewrite(&mut self, test: Test, a: Value, b: Value) -> Option<Simplified> {
        if let (Some(x), Some(y)) = (self.graph.bits(a), self.graph.bits(b))
            && let Some(outcome) = evaluate::test(test, self.ty(a), x, y)
        {
            return Some(Decided(outcome));
        }
        match test {
            Test::Equal if self.ty(a) == Ty::Ref && self.graph.is_constant(a) && self.graph.is_constant(b) => {
                Some(Decided(a == b))
            }
            Test::Equal | Test::NoCommonBits if self.belongs_on_the_right(a, b) => Some(Open(test.of(b, a))),
            Test::Equal => self.rewrite_equal(a, b),
            Test::Less => self.rewrite_less(a, b),
            Test::Below if self.is_masked_below(a, b) => Some(Decided(true)),
            Test::NoCommonBits if self.graph.bits(b) == Some(0) => Some(Decided(true)),
            Test::Overflows(operation) if self.exact_range(operation, a, b).is_some() => Some(Decided(false)),
            Test::InstanceOf { class, exact, null } => self.rewrite_instance_test(a, class, exact, null),
            Test::Subclass => self.rewrite_subclass(a, b),
            _ => None,
        }
    }

    /// The order of the operands of a commutative operation: constants last, and else by age.
    pub(super) fn belongs_on_the_right(&self, a: Value, b: Value) -> bool {
        (self.graph.is_constant(a), a) > (self.graph.is_constant(b), b)
    }

    fn rewrite_equal(&mut self, a: Value, b: Value) -> Option<Simplified> {
        let args = self.graph[a].args.clone();
        let rewritten = match (self.graph[a].op, self.graph[b].op) {
            (Op::Class(x), Op::Class(y)) => return Some(Decided(x == y)),
            (Op::Class(_) | Op::ClassOf, Op::Constant(0)) | (Op::Constant(0), Op::Class(_)) => {
                return Some(Decided(false));
            }
            (Op::ClassOf, Op::Class(class)) => self.is_instance(args[0], class, true, Null::Impossible),
            (Op::MirrorOf, Op::MirrorOf) => Test::Equal.of(args[0], self.graph[b].args[0]),
            (Op::MirrorOf, Op::Object(mirror)) => {
                let mirrored = self.facts.object(mirror, Need::Wanted)?.mirrored_class;
                let Some(class) = mirrored else { return Some(Decided(false)) };
                Test::Equal.of(args[0], self.class(class))
            }
            (Op::Holds(predicate), Op::Constant(bit @ (0 | 1))) => predicate.on(&args).negated_if(bit == 0),
            (Op::Compare(Comparison::Signed), Op::Constant(0)) => Test::Equal.of(args[0], args[1]),
            (Op::Compare(_), Op::Constant(0)) => Test::FloatEqual.of(args[0], args[1]),
            (Op::Binary(Binary::And), Op::Constant(0)) if self.stamp(a).low < 0 || self.stamp(a).high > 0 => {
                Test::NoCommonBits.of(args[0], args[1])
            }
            _ if self.ty(a) == Ty::Ref && self.are_different_objects(a, b) => return Some(Decided(false)),
            _ => return None,
        };
        Some(Open(rewritten))
    }

    fn are_different_objects(&self, a: Value, b: Value) -> bool {
        let x = self.stamp(a);
        let y = self.stamp(b);
        let differ_in_class = matches!((x.exact_class(), y.exact_class()), (Some(x), Some(y)) if x != y);
        let may_both_be_null = !x.is_non_null() && !y.is_non_null();
        self.flow.memory.are_distinct(&self.graph, a, b) || (differ_in_class && !may_both_be_null)
    }

    fn rewrite_less(&mut self, a: Value, b: Value) -> Option<Simplified> {
        // `low < high` is wanted, and `unordered` is what NaN makes of it.
        let less = |comparison, low, high, unordered| match comparison {
            Comparison::Signed => Test::Less.of(low, high),
            _ if comparison == unordered => !Test::FloatLessOrEqual.of(high, low),
            _ => Test::FloatLess.of(low, high),
        };
        let x = &self.graph[a];
        let y = &self.graph[b];
        match (x.op, y.op) {
            (Op::Compare(how), Op::Constant(0)) => {
                Some(Open(less(how, x.args[0], x.args[1], Comparison::UnorderedIsLess)))
            }
            (Op::Constant(0), Op::Compare(how)) => {
                Some(Open(less(how, y.args[1], y.args[0], Comparison::UnorderedIsGreater)))
            }
            _ => None,
        }
    }

    /// `x & (n - 1)` and `n - 1` are below a positive `n`.
    fn is_masked_below(&self, index: Value, length: Value) -> bool {
        let is_last = |value: Value| self.as_binary_by(Binary::Add, value) == Some((length, -1));
        let node = &self.graph[index];
        let is_masked = node.op == Op::Binary(Binary::And) && node.args.iter().any(|&mask| is_last(mask));
        (is_masked || is_last(index)) && self.stamp(length).low > 0
    }

    fn rewrite_instance_test(&mut self, object: Value, class: ClassId, exact: bool, null: Null) -> Option<Simplified> {
        let stamp = self.stamp(object);
        if stamp.is_null() {
            return Some(Decided(null == Null::Passes));
        }
        let info = self.facts.class(class, Need::Required)?;
        let cheaper_exact = exact || info.flags.is_final();
        let cheaper_null = if stamp.is_non_null() { Null::Impossible } else { null };
        if cheaper_exact != exact || cheaper_null != null {
            return Some(Open(self.is_instance(object, class, cheaper_exact, cheaper_null)));
        }
        let outcome = self.fits(stamp, &info, exact)?;
        let outcome_for_null = null == Null::Passes;
        if null == Null::Impossible || outcome == outcome_for_null {
            return Some(Decided(outcome));
        }
        Some(Open(self.is_null(object).negated_if(outcome)))
    }

    /// Whether all objects of the stamp are instances of the class, or none.
    fn fits(&self, stamp: Stamp, class: &ClassInfo, exact: bool) -> Option<bool> {
        if exact && (class.flags.is_abstract() || class.flags.is_interface()) && !class.is_array() {
            return Some(false);
        }
        let is_object = class.superclass.is_none() && !class.flags.is_interface() && !class.is_array();
        if is_object && !exact {
            return Some(true);
        }
        let known = self.facts.class(stamp.class?, Need::Wanted)?;
        if stamp.exact || known.flags.is_final() {
            return Some(if exact { known.id == class.id } else { known.is_subtype_of(class.id) });
        }
        if known.is_subtype_of(class.id) && !exact {
            return Some(true);
        }
        // Only an interface, also as an array's element, lets unrelated types have a common subtype.
        let is_plain = |class: &ClassInfo| !class.flags.is_interface() && class.element_kind != Kind::Object;
        let are_plain = is_plain(&known) && is_plain(class);
        let may_share_subtype = !exact && !are_plain;
        if class.is_subtype_of(known.id) || may_share_subtype { None } else { Some(false) }
    }

    fn rewrite_subclass(&mut self, sub: Value, sup: Value) -> Option<Simplified> {
        match (self.graph[sub].op, self.graph[sup].op) {
            _ if sub == sup => Some(Decided(true)),
            (Op::Class(x), Op::Class(y)) => Some(Decided(self.facts.class(x, Need::Wanted)?.is_subtype_of(y))),
            (Op::ClassOf, Op::Class(class)) => {
                Some(Open(self.is_instance(self.graph[sub].args[0], class, false, Null::Impossible)))
            }
            _ => None,
        }
    }

    /// 1 if the condition holds, else 0.
    pub fn holds(&mut self, condition: Condition) -> Value {
        match self.simplify(condition) {
            Open(condition) => {
                self.pure(Op::Holds(condition.predicate), Ty::Int, &condition.operands, Stamp::range(0, 1))
            }
            Decided(outcome) => self.int(outcome.into()),
        }
    }

    pub fn select(&mut self, condition: Condition, yes: Value, no: Value) -> Value {
        let stamp = self.union(self.stamp(yes), self.stamp(no));
        self.select_within(condition, yes, no, stamp)
    }

    /// The result is known to fit the stamp.
    pub fn select_within(&mut self, condition: Condition, yes: Value, no: Value, stamp: Stamp) -> Value {
        let condition = match self.simplify(condition) {
            Decided(holds) => return if holds { yes } else { no },
            Open(condition) => condition,
        };
        if yes == no {
            return yes;
        }
        let [a, b] = condition.operands;
        match (self.ty(yes), self.graph.bits(yes), self.graph.bits(no)) {
            (Ty::Int, Some(1), Some(0)) => self.holds(condition),
            (Ty::Int, Some(0), Some(1)) => self.holds(!condition),
            (ty, ..) => self.pure(Op::Select(condition.predicate), ty, &[a, b, yes, no], stamp),
        }
    }
}
