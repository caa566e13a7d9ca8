#!/usr/bin/env python3
"""Runs real programs under C2, C1 and JITServer, interleaved, and prints the medians.

bench/run.py
bench/run.py javac h2 --configs c2 jitserver --repeats 1 --gc Serial
bench/run.py javac --configs jitserver jitserver+delay=5 jitserver+cache.disabled=link --facts
"""

import argparse
import dataclasses
import json
import sys
from pathlib import Path

from measure import Configuration, Run, Setup, default_jdk, measure
from programs import PROGRAMS, REAL_PROGRAMS, BenchError, cargo_build
from report import COLUMNS, Report

CACHES = "class method object body fields initialized hierarchy mirror link dispatch unique_method value"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("programs", nargs="*", default=list(REAL_PROGRAMS), help=f"of {', '.join(PROGRAMS)}; default: all but fields")
    add("--configs", nargs="+", default=["c2", "c1", "jitserver"], metavar="CONFIG", help=Configuration.__doc__)
    add("--each-cache-off", action="store_true", help="also run with each cache off in turn; implies --facts")
    add("--facts", action="store_true", help="print each cache's hits and misses, and the queries by kind")
    add("-n", "--iterations", type=positive, default=60, help="in each JVM (default: 60)")
    add("-r", "--repeats", type=positive, default=3, help="JVMs for each program and configuration (default: 3)")
    add("--cpus", nargs=2, type=int, metavar=("JVM", "SERVER"), help="keep the JVM and the server to one CPU each")
    add("--jdk", type=Path, help="a JDK's home (default: JAVA_HOME, else the java on the PATH)")
    add("--gc", choices=["G1", "Parallel", "Serial"], default="G1")
    add("--jvm-option", action="append", default=[], help="as --jvm-option=-XX:-UseCompressedOops; may be repeated")
    add("--binary", type=Path, help="the jitserver to use (default: a release build, which this makes)")
    add("--json", type=Path, help="append each run's figures to this file, one on a line")
    add("--at-most", nargs="+", default=[], metavar="FIGURE=LIMIT", help="fail beyond these, as in round_trips=3")
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in PROGRAMS:
            parser.error(f"{name} is not one of {', '.join(PROGRAMS)}")
    if arguments.each_cache_off:
        arguments.configs += [f"jitserver+cache.disabled={cache}" for cache in CACHES.split()]
    return arguments


def parse_limit(text: str) -> tuple[str, float]:
    figure, _, limit = text.partition("=")
    if figure not in COLUMNS or not limit.replace(".", "", 1).isdigit():
        raise BenchError(f"{text} is not FIGURE=LIMIT, with a figure among {', '.join(COLUMNS)}")
    return figure, float(limit)


def main() -> None:
    arguments = parse_arguments()
    configurations = [Configuration.parse(name) for name in arguments.configs]
    limits = [parse_limit(text) for text in arguments.at_most]
    options = [f"-XX:+Use{arguments.gc}GC", *arguments.jvm_option]
    binary = arguments.binary or cargo_build() / "jitserver"
    setup = Setup(arguments.jdk or default_jdk(), binary, options, arguments.iterations, arguments.cpus)
    runs: list[Run] = []
    for repeat in range(arguments.repeats):
        for name in arguments.programs:
            for configuration in configurations:
                run = measure(setup, PROGRAMS[name], configuration)
                print(f"{repeat + 1}: {name} {configuration.name} {run.figures['best_ms']:.1f} ms", file=sys.stderr)
                runs.append(run)
                first = next(earlier for earlier in runs if earlier.program == name)
                if run.checksum != first.checksum:
                    raise BenchError(f"{name}: {run.configuration} and {first.configuration} give other checksums")
                if arguments.json:
                    with arguments.json.open("a") as file:
                        print(json.dumps({"version": 1, **dataclasses.asdict(run)}), file=file)
    report = Report(runs)
    print(report.figures(), report.ratios(), report.refusals(), sep="\n\n")
    if arguments.facts or arguments.each_cache_off:
        print("\n" + report.facts())
    for run in runs:
        for figure, limit in limits:
            if run.figures.get(figure, 0) > limit:
                raise BenchError(f"{run.program} under {run.configuration}: {figure} is {run.figures[figure]:.2f}")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
