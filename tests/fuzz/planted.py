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
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
SWITCH = """
fn planted(name: &str) -> bool {
    static CHOSEN: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("BUG").unwrap_or_default());
    *CHOSEN == name
}
"""
VERIFIED_HEAP = ["-XX:+VerifyBeforeGC", "-XX:+VerifyDuringGC", "-Xmn8m"]
PATIENCE_S = 150
TIMED_OUT = 124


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
        "x86/emit/debug.rs",
        "= references.iter().filter_map(",
        "= references.iter().filter(|it| !(ON && state.is_some_and(|state| matches!(it, Location::Slot(value)"
        " if !self.graph.state_values(state).contains(value))))).filter_map(",
        "Collector",
    ),
    "no-card-mark-after-atomic": Bug(
        "x86/emit/memory.rs",
        "if is_reference {\n            self.after_storing",
        "if is_reference && !(ON && atomic == Atomic::Exchange) {\n            self.after_storing",
        "Collector",
    ),
    "no-marking-barrier-for-elements": Bug(
        "x86/emit/memory.rs", "if barriers.before {", "if barriers.before && !(ON && to.index.is_some()) {", "Collector"
    ),
    "fresh-after-a-call": Bug(
        "opt/initialize.rs",
        "op if op.is_safepoint() =>",
        "op if op.is_safepoint() && !(ON && matches!(op, Op::Call(_))) =>",
        "Collector",
    ),
    "stale-state": Bug(
        "build/mod.rs",
        "if op.writes().is_some() {",
        "if op.writes().is_some_and(|alias| !(ON && alias == Alias::Element(crate::facts::Kind::Int))) {",
        "ArrayAccess",
    ),
    "wide-range": Bug("opt/ranges.rs", "if self.reaches_limit {", "if self.reaches_limit && !ON {", "ArrayAccess"),
    "no-volatile-fence": Bug("parse/fields.rs", "self.build.fence(true);", "self.build.fence(!ON);", "Litmus"),
    "loads-never-alias": Bug(
        "build/memory.rs",
        "a != b && (",
        "OLD ON && [a, b].iter().all(|&it| matches!(graph[it].op, Op::Phi | Op::Load(_) | Op::Call(_))) || ",
        "Escapes",
    ),
    "uncut-virtual-field": Bug("opt/escape/replace.rs", "cut.filter(|_| ", "OLD!ON && ", "Escapes"),
    "nan-is-less": Bug("build/conditions.rs", "_ if comparison == unordered", "OLD && !ON", "FloatingPoint"),
    "half-zeroed": Bug("opt/initialize.rs", "[0, 0, 1, 3]", "[0, u64::from(ON), 1, 3]", "Escapes"),
    "no-leaf-dependency": Bug(
        "parse/types.rs", "self.oracle.assume(Assumption::LeafType(class));", "if !ON { OLD }", "Assumptions"
    ),
}

REVERTS = {
    "lifted-stamp": Bug(
        "opt/selects.rs", "graph.lift(value, block)", "if ON { graph[value].block = block } else { OLD }"
    ),
    "no-anchors": Bug("opt/anchors.rs", "if !graph.is_constant(anchor)", "OLD && !ON"),
    "raw-across-sunk-allocation": Bug("opt/escape/sink.rs", "body[first]", "if ON { self.node } else { OLD }"),
    "narrow-copy": Bug("opt/escape/sink.rs", "shape.field(access).is_some()", "(OLD || ON && access.scale.is_none())"),
    "runtime-writes-nothing": Bug(
        "ir/effects.rs", "Op::Poll => (Fixed,", "Op::Runtime(_) if ON => (Fixed, None, Stop::Safepoint), OLD"
    ),
    "unused-array-goes": Bug("ir/effects.rs", "!may_be_refused", "(ON || OLD)"),
    "no-reachability-fence": Bug(
        "parse/intrinsics/objects.rs", "if !self.build.graph.is_constant(object)", "OLD && !ON"
    ),
    "handler-needs-virtual": Bug("opt/escape/mod.rs", "!real.contains(value)", "ON || OLD"),
    "one-back-edge": Bug("opt/loops/counted.rs", "args[1..].iter()", "OLD.take(if ON { 1 } else { usize::MAX })"),
}


def planted_sources() -> dict[str, str]:
    sources: dict[str, str] = {}
    for name, bug in (BUGS | REVERTS).items():
        text = sources.get(bug.file) or (ROOT / "compiler/src" / bug.file).read_text()
        if text.count(bug.old) != 1:
            sys.exit(f"planted.py: {name} needs one place in {bug.file} with: {bug.old}")
        new = bug.new.replace("ON", f'crate::planted("{name}")').replace("OLD", bug.old)
        sources[bug.file] = text.replace(bug.old, new)
    return sources | {"lib.rs": (ROOT / "compiler/src/lib.rs").read_text() + SWITCH}


def build(sources: dict[str, str], copy: Path) -> Path:
    """Only the compiler is a copy, so the rest of the debug build is reused."""
    shutil.copytree(ROOT / "compiler", copy / "compiler")
    workspace = re.sub(r"members = .*", 'members = ["compiler"]', (ROOT / "Cargo.toml").read_text())
    (copy / "Cargo.toml").write_text(workspace)
    for file, text in sources.items():
        (copy / "compiler/src" / file).write_text(text)
    override = f'paths=["{copy}/compiler"]'
    subprocess.run(["cargo", "build", "-q", "--locked", "-p", "jitserver", "--config", override], cwd=ROOT, check=True)
    binary = Path(shutil.move(TARGET / "debug" / "jitserver", copy / "jitserver"))
    if max(BUGS, key=len).encode() not in binary.read_bytes():
        sys.exit("planted.py: Cargo did not build the copy")
    return binary


def catcher(binary: Path, name: str, first: str, seeds: int) -> str | None:
    variables = {
        "BUG": name,
        "JITSERVER_BINARY": str(binary),
        "JITSERVER__COMPILER__VERIFY": str(name in REVERTS).lower(),
    }
    options = ["-XX:+UseG1GC", *VERIFIED_HEAP * (first == "Collector")]
    tests = {first: [str(ROOT / "tests/check"), *options, first]} if first else {}
    for start in range(0, seeds, 25):
        fuzzer = [str(ROOT / "tests/fuzz/hunt.py"), "--binary", str(binary), "--no-shrinking", "--batch", "25"]
        tests[f"the fuzzer, within {start + 25} programs"] = [*fuzzer, "--seeds", str(start), str(start + 25)]
    for test, command in tests.items():
        patient = ["timeout", str(PATIENCE_S), *command]
        ended = subprocess.run(patient, env=os.environ | variables, capture_output=True, text=True, check=False)
        # A slow run, or a hunt that could not start, has caught nothing.
        if ended.returncode not in (0, TIMED_OUT) and "hunt.py:" not in ended.stderr:
            return test
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bugs", nargs="*", help=f"of {', '.join(BUGS | REVERTS)}")
    parser.add_argument("--reverts", action="store_true", help="take the reverts, and not the bugs, if none is named")
    parser.add_argument("--seeds", type=int, default=200, help="how many programs the fuzzer gets (default: 200)")
    parser.add_argument("--only-check", action="store_true", help="only see that each bug still has its place")
    arguments = parser.parse_args()
    arguments.bugs = arguments.bugs or list(REVERTS if arguments.reverts else BUGS)
    if unknown := set(arguments.bugs) - set(BUGS | REVERTS):
        parser.error(f"there is no bug called {unknown.pop()}")
    sources = planted_sources()
    if arguments.only_check:
        return 0
    with tempfile.TemporaryDirectory() as folder:
        return hunt(build(sources, Path(folder)), arguments)


def hunt(binary: Path, arguments: argparse.Namespace) -> int:
    if test := catcher(binary, "", "Escapes", 0):
        sys.exit(f"planted.py: {test} fails without any bug")
    missed = 0
    for name in arguments.bugs:
        test = catcher(binary, name, (BUGS | REVERTS)[name].first, arguments.seeds)
        print(f"{name}: {f'caught by {test}' if test else 'MISSED'}", flush=True)
        missed += test is None
    print(f"{len(arguments.bugs) - missed} of {len(arguments.bugs)} bugs were caught")
    return min(missed, 1)


if __name__ == "__main__":
    sys.exit(main())
