#!/usr/bin/env python3
"""Says which lines of the optimiser, the builder and the intrinsics the fuzzer has run.

tests/fuzz/coverage.py build /var/tmp/coverage
tests/fuzz/hunt.py --binary /var/tmp/coverage/jitserver --seeds 0 3000
tests/fuzz/coverage.py report /var/tmp/coverage --missed

All runs of that binary add up. The report needs llvm-profdata and llvm-cov of the LLVM that `rustc -vV` names.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from faulty import FOLDERS, ROOT, SOURCES, TARGET

LEAST_PERCENT = 95
# The binary's own crate brings the code that writes the counts.
INSTRUMENT_THE_COMPILER = """#!/bin/sh
case "$*" in *" compiler/src/lib.rs "* | *" server/src/main.rs "*) exec "$@" -C instrument-coverage ;; esac
exec "$@"
"""


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def build(folder: Path) -> None:
    shutil.rmtree(folder / "counts", ignore_errors=True)
    (folder / "counts").mkdir(parents=True)
    write_script(folder / "rustc", INSTRUMENT_THE_COMPILER)
    variables = os.environ | {"RUSTC_WORKSPACE_WRAPPER": str(folder / "rustc")}
    subprocess.run(["cargo", "build", "-q", "--locked", "-p", "jitserver"], cwd=ROOT, env=variables, check=True)
    shutil.move(TARGET / "debug" / "jitserver", folder / "instrumented")
    # Threads that race for a counter would make lines look as if they had run.
    settings = f"LLVM_PROFILE_FILE={shlex.quote(str(folder))}/counts/%m.profraw JITSERVER__COMPILER__THREADS=1"
    write_script(folder / "jitserver", f'#!/bin/sh\n{settings} exec {shlex.quote(str(folder))}/instrumented "$@"\n')


def counts_by_file(folder: Path) -> dict[Path, dict[int, int]]:
    profile = folder / "merged.profdata"
    subprocess.run(["llvm-profdata", "merge", "-o", profile, *(folder / "counts").iterdir()], check=True)
    export = ["llvm-cov", "export", "--format=lcov", f"--instr-profile={profile}", str(folder / "instrumented")]
    files: dict[Path, dict[int, int]] = {}
    for line in subprocess.check_output(export, text=True).splitlines():
        key, _, value = line.partition(":")
        if key == "SF":
            counts = files.setdefault(Path(value), {})
        elif key == "DA":
            number, count = value.split(",")
            counts[int(number)] = int(count)
    return files


def report(folder: Path, lists_missed: bool) -> int:
    files = counts_by_file(folder)
    percents = []
    for name in FOLDERS:
        within = {path: counts for path, counts in files.items() if path.is_relative_to(SOURCES / name)}
        missed = [(path, number) for path, counts in within.items() for number, count in counts.items() if count == 0]
        for path, number in missed if lists_missed else []:
            print(f"{path.relative_to(SOURCES)}:{number}: {path.read_text().splitlines()[number - 1].strip()}")
        total = sum(map(len, within.values()))
        percents.append(100 - 100 * len(missed) / total)
        print(f"{name}: {percents[-1]:.1f}% of {total} lines")
    return int(min(percents) < LEAST_PERCENT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["build", "report"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--missed", action="store_true", help="list the lines that never ran")
    arguments = parser.parse_args()
    if arguments.action == "report":
        return report(arguments.folder.resolve(), arguments.missed)
    build(arguments.folder.resolve())
    return 0


if __name__ == "__main__":
    sys.exit(main())
