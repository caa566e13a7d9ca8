#!/usr/bin/env python3
"""Runs small kernels that each isolate one optimisation, and prints their best times as ratios to the first column's.

bench/kernels.py
bench/kernels.py Interfaces --configs c2 jitserver jitserver+compiler.disabled=itable
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

from measure import STOCK_OPTIONS, Configuration, default_jdk
from programs import ROOT, BenchError, call, cargo_build
from run import positive

JVM_OPTIONS = ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("kernels", nargs="*", help="the starts of their names (default: all)")
    add("--configs", nargs="+", default=["c2", "c1", "jitserver"], metavar="CONFIG", help=Configuration.__doc__)
    add("-t", "--milliseconds", type=positive, default=1000, help="of CPU for each kernel in a JVM (default: 1000)")
    add("-r", "--repeats", type=positive, default=3, help="JVMs for each configuration (default: 3)")
    add("--jdk", type=Path, help="a JDK's home (default: JAVA_HOME, else the java on the PATH)")
    add("--binary", type=Path, help="the jitserver to use (default: a release build, which this makes)")
    return parser.parse_args()


def best_times(arguments: argparse.Namespace, classes: str) -> dict[str, dict[str, int]]:
    """By kernel and configuration."""
    jdk, binary = arguments.jdk or default_jdk(), arguments.binary or cargo_build() / "jitserver"
    call([str(jdk / "bin" / "javac"), "-d", classes, *map(str, (ROOT / "bench" / "kernels").glob("*.java"))])
    times: dict[str, dict[str, int]] = {}
    checksums: dict[str, str] = {}
    for configuration in [Configuration.parse(name) for name in arguments.configs] * arguments.repeats:
        name = configuration.name
        command = [] if name in STOCK_OPTIONS else [str(binary), "run", "--"]
        command += [str(jdk / "bin" / "java"), *JVM_OPTIONS, *STOCK_OPTIONS.get(name, []), "-cp", classes, "Kernels"]
        variables = {"JITSERVER_STRICT": "1", **configuration.variables}
        for line in call([*command, str(arguments.milliseconds), *arguments.kernels], variables).splitlines():
            kernel, checksum, time = line.split()
            if checksums.setdefault(kernel, checksum) != checksum:
                raise BenchError(f"{kernel} gave {checksum} under {name}, not {checksums[kernel]}")
            known = times.setdefault(kernel, {})
            known[name] = min(known.get(name, sys.maxsize), int(time))
    if not times:
        raise BenchError(f"no kernel's name starts with {' or '.join(arguments.kernels)}")
    return times


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as classes:
        times = best_times(arguments, classes)
    first, *others = arguments.configs
    print(f"| kernel | {' | '.join([f'{first}, µs', *others])} |\n|---|{'---|' * len(arguments.configs)}")
    for kernel, row in times.items():
        print(f"| {kernel} | {row[first] / 1000:.0f} |", *(f"{row[name] / row[first]:.2f} |" for name in others))
    means = (math.prod(row[name] / row[first] for row in times.values()) ** (1 / len(times)) for name in others)
    print("| geometric mean | |", *(f"{mean:.2f} |" for mean in means))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"kernels.py: {error}")
