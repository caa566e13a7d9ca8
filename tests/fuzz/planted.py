#!/usr/bin/env python3
"""Plants subtle bugs in a copy of the compiler, one at a time, and says which test catches each.

tests/fuzz/planted.py
tests/fuzz/planted.py stale-state wide-range
tests/fuzz/planted.py --reverts

One build has them all, each behind a switch. The verifiers are off, so only a program's behaviour counts.
A revert is a fault that the compiler once had. It is for the verifiers and the fuzzer, without its own test.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from faulty import SOURCES, Outcome, build, fuzzer_tests, program_test, switch, write_copy

VERIFIED_HEAP = ["-XX:+VerifyBeforeGC", "-XX:+VerifyDuringGC", "-Xmn8m"]


@dataclass(frozen=True)
class Bug:
    """`ON` in the new text says whether this bug is the chosen one, and `OLD` is the old text."""

    file: str
    old: str
    new: str
    # The program of tests/java/programs that is tried before the fuzzer.
    first: str = ""


BUGS = {
    "unlisted-oop": Bug(
        "backend/debug.rs",
        "= references.iter().map(",
        "= references.iter().filter(|it| !(ON && state.is_some_and(|state| matches!(it.location,"
        " super::regalloc::Location::Slot(value) if !self.graph.state_values(state).contains(&value))))).map(",
        "Collector",
    ),
    "no-card-mark-after-atomic": Bug(
        "isa/x86/barriers/g1.rs",
        "plain::atomic(emitter, atomic, access, allocated);",
        "OLD if ON && atomic == Atomic::Exchange { return; }",
        "Collector",
    ),
    "no-marking-barrier-for-elements": Bug(
        "isa/x86/barriers/g1.rs",
        "if barriers.pre",
        "OLD && !(ON && access.scale.is_some())",
        "Collector",
    ),
    "fresh-after-a-call": Bug(
        "opt/initialize.rs",
        "op if op.is_safepoint() =>",
        "op if op.is_safepoint() && !(ON && matches!(op, Op::Call(_))) =>",
        "Collector",
    ),
    "stale-state": Bug(
        "builder/mod.rs",
        "if op.writes().is_some() &&",
        "if op.writes().is_some_and(|alias| !(ON && alias == Alias::Element(crate::facts::Kind::Int))) &&",
        "ArrayAccess",
    ),
    "wide-range": Bug(
        "opt/range_checks.rs", "if self.reaches_limit {", "if self.reaches_limit && !ON {", "ArrayAccess"
    ),
    "no-volatile-fence": Bug(
        "parse/fields.rs", "{ MemoryOrder::Volatile }", "{ if ON { MemoryOrder::Release } else OLD }", "Litmus"
    ),
    "loads-never-alias": Bug(
        "builder/memory.rs",
        "a != b && (",
        "OLD ON && [a, b].iter().all(|&it| matches!(graph[it].op, Op::Phi | Op::Load(_) | Op::Call(_))) || ",
        "Escapes",
    ),
    "uncut-virtual-field": Bug("opt/escape/replace.rs", "&& !self.graph[content].stamp", "&& !ON OLD", "Escapes"),
    "nan-is-less": Bug("builder/conditions.rs", "_ if comparison == unordered", "OLD && !ON", "FloatingPoint"),
    "half-zeroed": Bug("opt/initialize.rs", "size / WORD_SIZE", "(size + 2 * u32::from(ON)) / WORD_SIZE", "Escapes"),
    "no-leaf-dependency": Bug(
        "parse/types.rs", "self.facts.assume(Assumption::LeafType(class));", "if !ON { OLD }", "Assumptions"
    ),
}

REVERTS = {
    "lifted-stamp": Bug(
        "opt/if_conversion.rs", "graph.lift(value, block)", "if ON { graph[value].block = block } else { OLD }"
    ),
    "no-anchors": Bug("opt/anchors.rs", "if !graph.is_constant(anchor)", "OLD && !ON"),
    "raw-across-sunk-allocation": Bug("opt/escape/sink.rs", "body[first]", "if ON { self.node } else { OLD }"),
    "narrow-copy": Bug("opt/escape/sink.rs", "shape.field(access).is_some()", "(OLD || ON && access.scale.is_none())"),
    "runtime-writes-nothing": Bug(
        "ir/effects.rs", "Op::Poll => (Fixed,", "Op::Runtime(_) if ON => (Fixed, None, Stop::Safepoint), OLD"
    ),
    "unused-array-goes": Bug("ir/effects.rs", "!may_be_refused", "(ON || OLD)"),
    "no-reachability-fence": Bug(
        "parse/intrinsics/objects.rs", "if !parser.build.graph.is_constant(object)", "OLD && !ON"
    ),
    "handler-needs-virtual": Bug("opt/escape/mod.rs", "!real.contains(&value)", "(ON || OLD)"),
    "referent-as-value": Bug(
        "parse/intrinsics/objects.rs",
        "let op = Op::RefersTo(",
        "if ON { let [holder, other] = call.args(); let at = referent.offset;"
        " let it = parser.build.load(Access::at(Kind::Object, Alias::Runtime, at), &[holder], Stamp::any(Ty::Ref));"
        " return Some(Expansion::Value(parser.build.holds(Test::Equal.of(it, other)))); } OLD",
    ),
    "clone-without-finalizer": Bug(
        "parse/intrinsics/copies.rs", "parser.guard(!has_finalizer, trap);", "if !ON { OLD }"
    ),
    "object-constructor-empty": Bug(
        "parse/intrinsics/objects.rs",
        "is_still_empty(parser, call.method) {\n        return",
        "(is_still_empty(parser, call.method) || ON) { return",
    ),
    "half-floats-as-bytecode": Bug(
        "parse/intrinsics/mod.rs", "let is_essential =", 'if ON && method.name.contains("loat16") { return false; } OLD'
    ),
    "string-never-changes": Bug(
        "builder/accesses.rs",
        "Alias::ArrayLength => return",
        "Alias::Field { holder, is_static: false, .. } if ON && access.kind == Kind::Object"
        ' && &*self.facts.known_class(holder).name == "java/lang/String"'
        " => return self.pure(Op::Load(access), ty, &address, stamp), OLD",
    ),
    "unconfirmed-constant": Bug(
        "parse/fields.rs", "self.facts.assume(Assumption::Value { key, value });", "if !ON { OLD }"
    ),
    "no-initialization-barrier": Bug("isa/x86/emit/entry.rs", "&& !is_osr", "OLD && !ON"),
    "pending-exception-dropped": Bug(
        "isa/x86/stubs/exceptions.rs", "self.asm.jump_if(!EQUAL, is_deoptimized);", "if !ON { OLD }"
    ),
    "one-path-polls-for-all": Bug("builder/paths.rs", "flow.polled &= other.polled;", "if !ON { OLD }"),
    "blackhole-ignored": Bug("parse/intrinsics/mod.rs", "if method.blackhole", "OLD && !ON"),
    "one-back-edge": Bug(
        "analysis/induction.rs", "&graph[phi].args[1..]", "graph[phi].args[1..].iter().take(if ON { 1 } else { 999 })"
    ),
}


def planted_sources() -> dict[str, str]:
    sources: dict[str, str] = {}
    for name, bug in (BUGS | REVERTS).items():
        text = sources.get(bug.file) or (SOURCES / bug.file).read_text()
        if text.count(bug.old) != 1:
            sys.exit(f"planted.py: {name} needs one place in {bug.file} with: {bug.old}")
        new = bug.new.replace("ON", switch(name)).replace("OLD", bug.old)
        sources[bug.file] = text.replace(bug.old, new)
    return sources


def catchers(binary: Path, names: list[str], seeds: range) -> dict[str, str]:
    """A test for each bug that one catches."""
    caught: dict[str, str] = {}
    for name in names:
        if first := (BUGS | REVERTS)[name].first:
            test = program_test(first, *VERIFIED_HEAP * (first == "Collector"))
            if test.run(binary, [name]) == Outcome.FAILS:
                caught[name] = test.name
                print(f"{name}: caught by {test.name}", flush=True)
    for test in fuzzer_tests(seeds):
        if left := [name for name in names if name not in caught]:
            for name, outcome in test.outcomes(binary, left).items():
                if outcome == Outcome.FAILS and test.run(binary, []) == Outcome.PASSES:
                    caught[name] = test.name
                    print(f"{name}: caught by {test.name}", flush=True)
    return caught


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bugs", nargs="*", help=f"of {', '.join(BUGS | REVERTS)}")
    parser.add_argument("--reverts", action="store_true", help="take the reverts, and not the bugs, if none is named")
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 1000], metavar=("FIRST", "END"), help="of the fuzzer")
    parser.add_argument("--only-check", action="store_true", help="only see that each bug still has its place")
    arguments = parser.parse_args()
    arguments.bugs = arguments.bugs or list(REVERTS if arguments.reverts else BUGS)
    if unknown := set(arguments.bugs) - set(BUGS | REVERTS):
        parser.error(f"there is no bug called {unknown.pop()}")
    sources = planted_sources()
    if arguments.only_check:
        return 0
    os.environ["JITSERVER__COMPILER__VERIFY"] = str(set(arguments.bugs) <= set(REVERTS)).lower()
    with tempfile.TemporaryDirectory() as folder:
        write_copy(sources, Path(folder))
        binary = build(Path(folder))
        if program_test("Escapes").run(binary, []) != Outcome.PASSES:
            sys.exit("planted.py: Escapes fails without any bug")
        caught = catchers(binary, arguments.bugs, range(*arguments.seeds))
    missed = [name for name in arguments.bugs if name not in caught]
    print(*(f"{name}: MISSED" for name in missed), f"{len(caught)} of {len(arguments.bugs)} bugs were caught", sep="\n")
    return min(len(missed), 1)


if __name__ == "__main__":
    sys.exit(main())
