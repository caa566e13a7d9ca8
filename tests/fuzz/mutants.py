#!/usr/bin/env python3
"""Changes random places in the optimiser, the builder and the intrinsics, and says which test catches each change.

tests/fuzz/mutants.py /var/tmp/mutants
tests/fuzz/mutants.py /var/tmp/mutants --alone m12 m40

The folder keeps the build and what has been caught, so a second call goes on where the first stopped.
Mutants that pass a test together count as passing it, though one may hide another. So read those that are left,
and try alone each that might change a result.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from faulty import FOLDERS, ROOT, SOURCES, Outcome, Test, build, fuzzer_tests, program_test, switch, write_copy

# Only a stress mode runs this.
LEFT_OUT = "builder/audit.rs"
# rustfmt puts spaces around operators, and none around the brackets of generics.
CHANGES = {
    " == ": " != ",
    " != ": " == ",
    " < ": " <= ",
    " <= ": " < ",
    " > ": " >= ",
    " >= ": " > ",
    " && ": " || ",
    r" \|\| ": " && ",
    r" \+ ": " - ",
    " - ": " + ",
    r" \* ": " + ",
    r"\btrue\b": "false",
    r"\bfalse\b": "true",
    r"\.min\(": ".max(",
    r"\.max\(": ".min(",
    r"\.any\(": ".all(",
    r"\.all\(": ".any(",
    r"(?<=[ (])!(?=\w)": "",
    # A statement that is there for its effect.
    r"(?<=    )(?!let |return|break|continue|use |\w+!)\w.*;$": "",
}
FUNCTION = re.compile(r"^( *)(?:pub\S* )?fn [^{;]*\{\n(.*?)^\1\}", re.MULTILINE | re.DOTALL)
# Those that catch most come first.
PROGRAMS = [
    *("Escapes", "Reshaping", "Loops", "Intrinsics", "Integers", "Folding", "Vectors", "TypeChecks"),
    *("ArrayAccess", "UnsafeAccess", "FloatingPoint", "Handles", "Monitors", "Fields", "ControlFlow", "Exceptions"),
    *("Ciphers", "Calls", "Assumptions", "Collector", "Exhaustion", "Litmus", "RareBytecodes"),
]
GROUP_SIZE = 8
FUZZED_PROGRAMS = 300


@dataclass
class Mutant:
    name: str
    file: str
    line: int
    old: str
    new: str
    caught_by: str = ""
    passed: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        outcome = (
            f"caught by {self.caught_by}" if self.caught_by else "LEFT" + ", at times stuck" * bool(self.undecided)
        )
        return f"{self.name} {self.file}:{self.line} {outcome}\n    - {self.old.strip()}\n    + {self.new.strip()}"


def bodies(text: str) -> Iterator[range]:
    """The numbers of each function's lines, without its head and its last brace."""
    for function in FUNCTION.finditer(text.partition("#[cfg(test)]")[0]):
        yield range(text.count("\n", 0, function.start(2)) + 1, text.count("\n", 0, function.end(2)) + 1)


def possible_mutants() -> Iterator[Mutant]:
    files = sorted(str(path.relative_to(SOURCES)) for name in FOLDERS for path in (SOURCES / name).rglob("*.rs"))
    files.remove(LEFT_OUT)
    for file in files:
        text = (SOURCES / file).read_text()
        lines = text.splitlines()
        for number in (number for body in bodies(text) for number in body):
            old = lines[number - 1]
            for pattern, replacement in CHANGES.items():
                for found in re.finditer(pattern, old.partition("//")[0]):
                    yield Mutant("", file, number, old, old[: found.start()] + replacement + old[found.end() :])


def mutated(file: str, mutants: list[Mutant]) -> str:
    """Each mutant is a changed copy of its function's body, on one line at the start of the function."""
    text = (SOURCES / file).read_text()
    lines = text.splitlines()
    copies: dict[int, list[str]] = {}
    for body in bodies(text):
        for mutant in (mutant for mutant in mutants if mutant.file == file and mutant.line in body):
            changed = (mutant.new if number == mutant.line else lines[number - 1] for number in body)
            code = " ".join(line.partition("//")[0] for line in changed)
            copy = f"#[allow(warnings)] if {switch(mutant.name)} {{ return {{ {code} }}; }}"
            copies.setdefault(body.start, []).append(copy)
    return "".join(f"{it}\n" for number, line in enumerate(lines, 1) for it in [*copies.get(number, []), line])


def write(mutants: list[Mutant], folder: Path) -> None:
    write_copy({mutant.file: mutated(mutant.file, mutants) for mutant in mutants}, folder)


def those_that_compile(mutants: list[Mutant], folder: Path) -> list[Mutant]:
    while True:
        write(mutants, folder)
        check = ["cargo", "check", "-q", "--message-format=short", "--target-dir", "target"]
        checked = subprocess.run(check, cwd=folder, capture_output=True, text=True, check=False)
        if checked.returncode == 0:
            return mutants
        places = re.findall(r"^(\S+\.rs):(\d+):\d+: error", checked.stderr, re.MULTILINE)
        wrong = "\n".join((folder / file).read_text().splitlines()[int(line) - 1] for file, line in places)
        rest = [mutant for mutant in mutants if switch(mutant.name) not in wrong]
        if len(rest) == len(mutants):
            sys.exit(f"mutants.py: the compiler does not build:\n{checked.stderr}")
        mutants = rest


def make_mutants(count: int, seed: int, folder: Path) -> list[Mutant]:
    # Some will not compile.
    drawn = random.Random(seed).sample(list(possible_mutants()), count * 3 // 2)
    for index, mutant in enumerate(drawn):
        mutant.name = f"m{index}"
    mutants = those_that_compile(drawn, folder)[:count]
    write(mutants, folder)
    # Building these also builds the server, so they come first.
    shutil.copy(end_to_end_tests(), folder / "e2e")
    build(folder)
    return mutants


def end_to_end_tests() -> str:
    command = ["cargo", "test", "-q", "--locked", "--no-run", "--test", "e2e", "--message-format=json"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT, text=True).splitlines())
    return next(str(it["executable"]) for it in messages if it.get("executable") and it["target"]["name"] == "e2e")


def tests(folder: Path) -> list[Test]:
    listing = subprocess.check_output([folder / "e2e", "--list", "intrinsics::", "cases::"], text=True)
    names = sorted(re.findall(r"^(\S+): test", listing, re.MULTILINE), reverse=True)
    others = [Test(name, [str(folder / "e2e"), "--exact", name]) for name in names]
    return [*map(program_test, PROGRAMS), *fuzzer_tests(range(FUZZED_PROGRAMS)), *others]


def try_out(test: Test, mutants: list[Mutant], group_size: int, binary: Path) -> None:
    names = [mutant.name for mutant in mutants]
    random.Random(test.name).shuffle(names)
    outcomes: dict[str, Outcome] = {}
    for start in range(0, len(names), group_size):
        outcomes |= test.outcomes(binary, names[start : start + group_size])
    if outcomes and Outcome.PASSES not in outcomes.values() and test.run(binary, []) != Outcome.PASSES:
        sys.exit(f"mutants.py: {test.name} fails without any mutant")
    for mutant in mutants:
        match outcomes[mutant.name]:
            case Outcome.PASSES:
                mutant.passed.append(test.name)
            case Outcome.UNDECIDED:
                mutant.undecided.append(test.name)
            case Outcome.FAILS:
                mutant.caught_by = test.name
                print(mutant, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100, help="for a new folder (default: 100)")
    parser.add_argument("--seed", type=int, default=0, help="for a new folder (default: 0)")
    parser.add_argument("--alone", nargs="+", default=[], metavar="MUTANT", help="try these again, one at a time")
    parser.add_argument("--tests", default="", metavar="PATTERN", help="only the tests whose names have this")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    state, binary = folder / "mutants.json", folder / "jitserver"

    def save() -> None:
        state.write_text(json.dumps([asdict(mutant) for mutant in mutants], indent=1))

    if state.exists():
        mutants = [Mutant(**fields) for fields in json.loads(state.read_text())]
    else:
        mutants = make_mutants(arguments.count, arguments.seed, folder)
        save()
    chosen = [mutant for mutant in mutants if mutant.name in arguments.alone] or mutants
    for test in (test for test in tests(folder) if re.search(arguments.tests, test.name)):
        left = [mutant for mutant in chosen if not mutant.caught_by]
        if arguments.alone:
            try_out(test, left, 1, binary)
        else:
            try_out(test, [it for it in left if test.name not in it.passed and not it.undecided], GROUP_SIZE, binary)
        save()
    print(*(mutant for mutant in chosen if not mutant.caught_by), sep="\n")
    print(f"{sum(bool(mutant.caught_by) for mutant in mutants)} of {len(mutants)} mutants were caught")


if __name__ == "__main__":
    main()
