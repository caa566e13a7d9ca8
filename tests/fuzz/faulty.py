"""Builds a server whose compiler has faults, each behind a switch, and tries it. `COMPILER_FAULTS` turns them on."""

import enum
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
SOURCES = ROOT / "compiler/src"
# The optimiser, the builder and the intrinsics.
FOLDERS = ["opt", "builder", "parse/intrinsics"]
SWITCH = """
fn is_on(fault: &str) -> bool {
    static CHOSEN: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        std::env::var("COMPILER_FAULTS").unwrap_or_default().split(',').map(String::from).collect()
    });
    CHOSEN.iter().any(|name| name == fault)
}
"""
PATIENCE_S = 150
# How the harness, Rust's tests and the fuzzer report a failure.
FAILURE = re.compile(r"FAILED|^seed \d+:|A fatal error has been detected")
# How the fuzzer says that it could not start, and the shim or the server that a compilation took too long.
NO_VERDICT = re.compile(r"^hunt\.py:|JITSERVER_TIMEOUT|time_limit")


class Outcome(enum.Enum):
    PASSES = enum.auto()
    FAILS = enum.auto()
    # A slow run, or a hunt that could not start, has caught nothing.
    UNDECIDED = enum.auto()


@dataclass(frozen=True)
class Test:
    name: str
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    def run(self, binary: Path, faults: list[str]) -> Outcome:
        """Stops at the first failure."""
        variables = os.environ | self.variables | {"COMPILER_FAULTS": ",".join(faults), "JITSERVER_BINARY": str(binary)}
        with subprocess.Popen(
            self.command,
            cwd=ROOT,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as test:
            assert test.stdout
            alarm = threading.Timer(PATIENCE_S, _end_session, [test.pid])
            alarm.start()
            verdicts = (line for line in test.stdout if FAILURE.search(line) or NO_VERDICT.search(line))
            verdict = next(verdicts, None)
            alarm.cancel()
            if verdict:
                _end_session(test.pid)
                return Outcome.UNDECIDED if NO_VERDICT.search(verdict) else Outcome.FAILS
            return {0: Outcome.PASSES, -signal.SIGKILL: Outcome.UNDECIDED}.get(test.wait(), Outcome.FAILS)

    def outcomes(self, binary: Path, faults: list[str]) -> dict[str, Outcome]:
        """Turns the faults on together, and halves a group that does not pass."""
        outcome = self.run(binary, faults)
        if outcome == Outcome.PASSES or len(faults) == 1:
            return dict.fromkeys(faults, outcome)
        # Each run that hangs takes long.
        if outcome == Outcome.UNDECIDED:
            return {fault: self.run(binary, [fault]) for fault in faults}
        middle = len(faults) // 2
        return self.outcomes(binary, faults[:middle]) | self.outcomes(binary, faults[middle:])


def _end_session(leader: int) -> None:
    subprocess.run(["pkill", "-KILL", "--session", str(leader)], check=False)


def program_test(program: str, *options: str) -> Test:
    return Test(program, [str(ROOT / "tests/check"), "-XX:+UseG1GC", *options, program])


def fuzzer_tests(seeds: range) -> list[Test]:
    hunt = [str(ROOT / "tests/fuzz/hunt.py"), "--no-shrinking", "--batch", "25", "--seeds"]
    return [
        Test(f"the fuzzer's seeds {start} to {start + 24}", [*hunt, str(start), str(start + 25)])
        for start in seeds[::25]
    ]


def switch(fault: str) -> str:
    """A Rust expression that says whether the fault is on."""
    return f'crate::is_on("{fault}")'


def write_copy(sources: dict[str, str], copy: Path) -> None:
    """A workspace with the compiler alone, in which these files have these texts."""
    shutil.copytree(ROOT / "compiler", copy / "compiler", dirs_exist_ok=True)
    shutil.copy(ROOT / "Cargo.lock", copy)
    manifest = re.sub(r"members = .*", 'members = ["compiler"]', (ROOT / "Cargo.toml").read_text())
    (copy / "Cargo.toml").write_text(manifest.replace('path = "common"', f'path = "{ROOT}/common"'))
    for file, text in (sources | {"lib.rs": (SOURCES / "lib.rs").read_text() + SWITCH}).items():
        (copy / "compiler/src" / file).write_text(text)


def build(copy: Path) -> Path:
    """Only the compiler is a copy, so the rest of the debug build is reused."""
    override = f'paths=["{copy}/compiler"]'
    subprocess.run(["cargo", "build", "-q", "--locked", "-p", "jitserver", "--config", override], cwd=ROOT, check=True)
    binary = Path(shutil.move(TARGET / "debug" / "jitserver", copy / "jitserver"))
    if b"COMPILER_FAULTS" not in binary.read_bytes():
        sys.exit("Cargo did not build the copy")
    return binary
