use super::*;
use crate::facts::Kind;
use crate::ir::*;

const START: usize = 0;
const LIMIT: usize = 1;
const ARRAY: usize = 2;
const PHI: usize = 3;

/// A loop with the phi `v3`, which goes on where the test holds. Each of its two back edges has a sum, `v4` or `v5`.
struct Example {
    graph: Graph,
    cfg: Cfg,
}

impl Example {
    fn new(test: &str, first_sum: &str, second_sum: &str) -> Self {
        let text = format!(
            "b0:
               v0: Int 0..10 = Parameter(0)
               v1: Int 0..100 = Parameter(1)
               v2: Ref = Parameter(2)
               Goto
               to b1 1
             b1: from [b0, b3, b4]
               v3: Int = Phi v0 v4 v5
               v6: Int = Unary(Negate) v3
               {test}
               to b2 0.9, b5 0.1
             b2: from [b1]
               If(Equal) v0 v1
               to b3 0.5, b4 0.5
             b3: from [b2]
               v4: {first_sum}
               Poll @s0
               Goto
               to b1 1
             b4: from [b2]
               v5: {second_sum}
               Goto
               to b1 1
             b5: from [b1]
               Return v3
             s0: method#1 at 2 Reexecute [v2 v4 |  | ] {{ max_stack=3 }}"
        );
        let graph = parse_graph(&text).unwrap();
        Self { cfg: Cfg::new(&graph), graph }
    }

    fn with_sum(test: &str, sum: &str) -> Self {
        Self::new(test, sum, sum)
    }

    fn the_loop(&self) -> Loop<'_> {
        Loop::new(&self.graph, &self.cfg, 0)
    }

    fn variable(&self) -> Option<InductionVariable> {
        self.the_loop().induction_variable(Value::new(PHI))
    }

    fn direction(&self) -> Option<Direction> {
        self.the_loop().direction(Value::new(PHI))
    }

    fn counted(&self) -> Option<Counted> {
        self.the_loop().counted()
    }
}

const WHILE_LESS: &str = "If(Less) v3 v1";
const WHILE_AT_MOST: &str = "If(not Less) v1 v3";
const WHILE_GREATER: &str = "If(Less) v1 v3";

#[test]
fn only_what_comes_before_a_loop_is_invariant() {
    let example = Example::with_sum(WHILE_LESS, "Int = Binary(Add) v3 1");
    let one = example.variable().unwrap().stride;
    assert!(example.the_loop().is_invariant(one));
    for index in 0..=6 {
        assert_eq!(example.the_loop().is_invariant(Value::new(index)), index < PHI, "v{index}");
    }
}

#[test]
fn a_rising_counter_is_counted() {
    let example = Example::with_sum(WHILE_AT_MOST, "Int 2..102 = Binary(Add) v3 2");
    let expected = Counted {
        counter: Value::new(PHI),
        position: 0,
        start: Value::new(START),
        step: 2,
        limit: Value::new(LIMIT),
        reaches_limit: true,
    };
    assert_eq!(example.counted(), Some(expected));
    assert_eq!(expected.max_trip_count(&example.graph), 51);
}

#[test]
fn a_falling_counter_is_counted() {
    let counted = Example::with_sum(WHILE_GREATER, "Int = Binary(Add) v3 -1").counted().unwrap();
    assert_eq!(counted.direction(), Direction::Down);
    assert!(!counted.reaches_limit);
}

#[test]
fn a_counter_that_may_wrap_has_no_direction() {
    for (test, sum) in [
        (WHILE_LESS, "Int = Binary(Add) v3 2"),
        (WHILE_AT_MOST, "Int = Binary(Add) v3 1"),
        (WHILE_GREATER, "Int = Binary(Add) v3 1"),
    ] {
        let example = Example::with_sum(test, sum);
        assert!(example.variable().is_some());
        assert_eq!(example.direction(), None, "{test}, {sum}");
        assert_eq!(example.counted(), None, "{test}, {sum}");
    }
}

#[test]
fn one_back_edge_that_may_wrap_is_enough() {
    let example = Example::new(WHILE_LESS, "Int 2..101 = Binary(Add) v3 2", "Int = Binary(Add) v3 2");
    assert_eq!(example.direction(), None);
    assert_eq!(example.counted(), None);
}

#[test]
fn a_counter_that_moves_away_from_its_limit_is_not_counted() {
    let example = Example::with_sum(WHILE_GREATER, "Int 2..101 = Binary(Add) v3 1");
    assert_eq!(example.direction(), Some(Direction::Up));
    assert_eq!(example.counted(), None);
}

#[test]
fn a_limit_that_varies_still_leaves_room_for_a_step_of_one() {
    let example = Example::with_sum("If(Less) v3 v6", "Int = Binary(Add) v3 1");
    assert_eq!(example.direction(), Some(Direction::Up));
    assert_eq!(example.counted(), None);
}

#[test]
fn different_steps_give_a_direction_only_if_they_have_one_sign() {
    let rising = Example::new(WHILE_LESS, "Int 1..100 = Binary(Add) v3 1", "Int 2..101 = Binary(Add) v3 2");
    assert_eq!(rising.variable(), None);
    assert_eq!(rising.direction(), Some(Direction::Up));
    let wavering = Example::new(WHILE_LESS, "Int 1..100 = Binary(Add) v3 1", "Int -1..98 = Binary(Add) v3 -1");
    assert_eq!(wavering.direction(), None);
}

#[test]
fn a_stride_is_any_invariant_and_a_step_is_a_constant_other_than_zero() {
    let step_of = |sum| Example::with_sum(WHILE_LESS, sum).variable().map(|variable| variable.step);
    assert_eq!(step_of("Int = Binary(Add) 3 v3"), Some(Some(3)));
    assert_eq!(step_of("Int = Binary(Add) v1 v3"), Some(None));
    assert_eq!(step_of("Int = Binary(Add) v3 0"), Some(None));
    assert_eq!(step_of("Int = Binary(Add) v3 v3"), None);
    assert_eq!(step_of("Int = Binary(Add) v3 v6"), None);
    assert_eq!(step_of("Int = Binary(Mul) v3 3"), None);
}

#[test]
fn a_loop_outdates_only_what_it_writes() {
    let ints = Alias::Element(Kind::Int);
    let mut example = Example::with_sum(WHILE_LESS, "Int = Binary(Add) v3 1");
    let outdates = |example: &Example, read| LoopWrites::new(&example.graph, &example.cfg).outdates(0, read);
    assert!(!outdates(&example, ints));

    let store = Op::Store(Access::at(Kind::Int, ints, 16), StoreFacts::default());
    example.graph[Value::new(6)].op = store;
    assert!(outdates(&example, ints));
    assert!(!outdates(&example, Alias::Element(Kind::Long)));

    example.graph[Value::new(6)].op = Op::Pause;
    assert!(outdates(&example, Alias::Element(Kind::Long)));
}

#[test]
fn uses_are_found_in_arguments_and_states() {
    let Example { graph, .. } = Example::with_sum(WHILE_LESS, "Int = Binary(Add) v3 1");
    let sum = Value::new(4);
    let array = Value::new(ARRAY);
    let latch = Block::new(3);
    let poll = graph[latch].body[1];
    let uses = Uses::new(&graph, [sum, array]);

    let by_phi = Use { user: Value::new(PHI), position: 1 };
    assert_eq!(uses.as_argument(sum), [by_phi]);
    assert_eq!(by_phi.block(&graph), latch);
    assert_eq!(uses.in_states(&graph, array), [poll]);
    assert!(uses.live_blocks(&graph, sum).is_empty());
    assert_eq!(uses.live_blocks(&graph, array), (1..=4).map(Block::new).collect());
}
