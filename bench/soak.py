#!/usr/bin/env python3
"""Runs the real programs in turn in one JVM, each time in a new class loader, and watches for what must not grow.

It fails on a wrong checksum, a crash, a method that is compiled again and again, or growing memory.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from measure import JVM_OPTIONS, Configuration, Setup, default_jdk, measure, mib, serve
from programs import REAL_PROGRAMS, SOURCES, BenchError, Program, call, cargo_build

ITERATIONS = 10
# Of one method and entry, within one run of a program.
MOST_COMPILATIONS = 40
MOST_GROWTH = 1.1
# Lukewarm methods keep getting hot for a long time. A cache that is full early keeps that from looking like a leak.
SETTINGS = {"JITSERVER__LOG__LEVEL": "debug", "JITSERVER__CACHE__SESSION_SIZE": "16MiB"}


class Compilations:
    """Counts the server's log lines."""

    def __init__(self) -> None:
        self.recent: Counter[str] = Counter()
        self.outcomes: Counter[str] = Counter()

    def note(self, line: str) -> None:
        if found := re.search(r" method=(.*) outcome=(\w+)", line):
            self.recent[found[1]] += 1
            self.outcomes[found[2]] += 1
        elif " DEBUG " not in line and " INFO " not in line:
            sys.stderr.write(line)


def soak(setup: Setup, programs: list[Program], seconds: float) -> list[dict[str, float]]:
    """Returns the sizes after each turn of all programs."""
    expected = {program.name: measure(setup, program, Configuration("c1")).checksum for program in programs}
    java = str(setup.jdk / "bin" / "java")
    options = shlex.split(call([str(setup.binary), "java-options", "--java", java]))
    # Freed memory that stays resident would hide a leak at first, and then look like one.
    options += ["-XX:SoftRefLRUPolicyMSPerMB=0", "-XX:TrimNativeHeapInterval=5000", "-XX:+IgnoreUnrecognizedVMOptions"]
    command = [java, *JVM_OPTIONS, *options, *setup.jvm_options, str(SOURCES / "Soak.java")]
    compilations = Compilations()
    turns: list[dict[str, float]] = []
    with serve(setup.binary, SETTINGS, compilations.note) as server:
        variables = os.environ | {"JITSERVER_URL": f"http://127.0.0.1:{server.port}", "JITSERVER_STRICT": "1"}
        with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:
            assert jvm.stdin is not None and jvm.stdout is not None
            end = time.monotonic() + seconds
            while not turns or time.monotonic() < end:
                compilations.recent.clear()
                for program in programs:
                    driver = f"{program.name.capitalize()}Workload"
                    print(driver, ITERATIONS, program.build(setup.jdk), file=jvm.stdin, flush=True)
                    classes, _, checksums = jvm.stdout.readline().strip().partition(" ")
                    if checksums != expected[program.name]:
                        raise BenchError(f"{program.name} gave {checksums or 'nothing'}, not {expected[program.name]}")
                method, count = compilations.recent.most_common(1)[0]
                if count > MOST_COMPILATIONS:
                    raise BenchError(f"{method} was compiled {count} times in one turn")
                sizes = {"JVM MiB": mib(jvm.pid, "RssAnon"), "server MiB": mib(server.process.pid, "RssAnon")}
                status = json.loads(call([str(setup.binary), "status", "--json", "--admin", server.admin]))
                turns.append(sizes | {"classes": int(classes), "facts": status["sessions"][0]["cached_facts"]})
                shown = ", ".join(f"{value:.0f} {name}" for name, value in turns[-1].items())
                print(f"turn {len(turns)}: {shown}; at most {count} for a method; {dict(compilations.outcomes)}")
                sys.stdout.flush()
    return turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", default=list(REAL_PROGRAMS), help="default: all")
    parser.add_argument("--minutes", type=float, default=30, help="default: 30; 0 is one turn")
    parser.add_argument("--jdk", type=Path, help="a JDK's home (default: JAVA_HOME, else the java on the PATH)")
    parser.add_argument("--binary", type=Path, help="the jitserver to use (default: a release build)")
    arguments = parser.parse_args()
    if unknown := set(arguments.programs) - set(REAL_PROGRAMS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(REAL_PROGRAMS)}")
    setup = Setup(arguments.jdk or default_jdk(), arguments.binary or cargo_build() / "jitserver", ["-XX:+UseG1GC"], 1)
    turns = soak(setup, [REAL_PROGRAMS[name] for name in arguments.programs], 60 * arguments.minutes)
    quarter = len(turns) // 4
    # The facts come and go in waves, and their cache has a limit.
    for name in ["JVM MiB", "server MiB", "classes"] if quarter else []:
        parts = turns[quarter : 2 * quarter], turns[-quarter:]
        early, late = (statistics.median(turn[name] for turn in part) for part in parts)
        print(f"{name}: {early:.0f} in the second quarter, {late:.0f} in the last")
        if late > MOST_GROWTH * early:
            raise BenchError(f"{name} grew")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"soak: {error}")
