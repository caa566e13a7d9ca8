#!/usr/bin/env python3
"""Compares the warm code of several contenders, in JVMs that take turns.

bench/peak.py --contenders c2 target/release/jitserver
bench/peak.py javac h2 --contenders /old/jitserver target/release/jitserver --repeats 3
"""

import argparse
import contextlib
import os
import shlex
import signal
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import JVM_OPTIONS, TIER_4_THREADS, Server, default_jdk, serve, thread_cpu_seconds
from programs import REAL_PROGRAMS, BenchError, Program, call
from report import table
from run import positive

# A JVM is warm once its top tier takes less than this share of the application's CPU time, over a stretch.
QUIET_SHARE = 0.02
STRETCH = 20


@dataclass
class Jvm:
    process: "subprocess.Popen[str]"
    server: Server | None
    checksum: str = ""

    def iterate(self) -> float:
        """Returns the application's CPU time in milliseconds."""
        assert self.process.stdin is not None and self.process.stdout is not None
        with contextlib.suppress(BrokenPipeError):
            print(file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith("iteration "):
                _, self.checksum, cpu_ms = line.split()
                return float(cpu_ms)
        raise BenchError(f"a JVM ended with status {self.process.wait()}")

    def compiler_cpu_ms(self) -> float:
        in_server = self.server.cpu_seconds() if self.server else 0
        return 1000 * (thread_cpu_seconds(self.process.pid, TIER_4_THREADS) + in_server)

    def warm_up(self, most_iterations: int) -> bool:
        for _ in range(0, most_iterations, STRETCH):
            before = self.compiler_cpu_ms()
            application_ms = sum(self.iterate() for _ in range(STRETCH))
            if self.compiler_cpu_ms() - before < QUIET_SHARE * application_ms:
                return True
        return False

    def take_turn(self) -> float:
        self.process.send_signal(signal.SIGCONT)
        cpu_ms = self.iterate()
        self.process.send_signal(signal.SIGSTOP)
        return cpu_ms


@contextlib.contextmanager
def start(contender: str, program: Program, arguments: argparse.Namespace) -> Iterator[Jvm]:
    java = str(arguments.jdk / "bin" / "java")
    options = [*JVM_OPTIONS, f"-XX:+Use{arguments.gc}GC", "-Dharness.lockstep=true"]
    with contextlib.ExitStack() as stack:
        server, variables = None, dict(os.environ)
        if contender != "c2":
            options += shlex.split(call([contender, "java-options", "--java", java]))
            server = stack.enter_context(serve(Path(contender), {}))
            variables |= {"JITSERVER_URL": f"http://127.0.0.1:{server.port}", "JITSERVER_STRICT": "1"}
        most_iterations = arguments.warm_up + STRETCH + arguments.iterations
        command = [java, *options, "-cp", program.build(arguments.jdk), "Harness", program.name, str(most_iterations)]
        process = subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Jvm(process, server)


def compare(program: Program, arguments: argparse.Namespace) -> list[float]:
    """Each contender's time, as a ratio to the first one's."""
    with contextlib.ExitStack() as stack:
        jvms = []
        for contender in arguments.contenders:
            jvm = stack.enter_context(start(contender, program, arguments))
            if not jvm.warm_up(arguments.warm_up):
                print(f"{program.name}: {contender} is still compiling", file=sys.stderr)
            jvms.append(jvm)
        rounds = [[jvm.take_turn() for jvm in jvms] for _ in range(arguments.iterations)]
    if len({jvm.checksum for jvm in jvms}) > 1:
        raise BenchError(f"{program.name}: the contenders give other checksums")
    return [statistics.median(times[index] / times[0] for times in rounds) for index in range(len(jvms))]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("programs", nargs="*", default=list(REAL_PROGRAMS), help=f"of {', '.join(REAL_PROGRAMS)}; default: all")
    add("--contenders", nargs="+", required=True, help="each is c2, or the path of a jitserver")
    add("--warm-up", type=positive, default=600, help="the most iterations before measuring (default: 600)")
    add("-n", "--iterations", type=positive, default=40, help="measured in each JVM (default: 40)")
    add("-r", "--repeats", type=positive, default=1, help="JVMs for each program and contender (default: 1)")
    add("--jdk", type=Path, help="a JDK's home (default: JAVA_HOME, else the java on the PATH)")
    add("--gc", choices=["G1", "Parallel", "Serial"], default="G1")
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in REAL_PROGRAMS:
            parser.error(f"{name} is not one of {', '.join(REAL_PROGRAMS)}")
    arguments.jdk = arguments.jdk or default_jdk()
    return arguments


def main() -> None:
    arguments = parse_arguments()
    ratios: dict[str, list[float]] = {}
    for name in arguments.programs:
        repeats = [compare(REAL_PROGRAMS[name], arguments) for _ in range(arguments.repeats)]
        print(name, *(" ".join(f"{ratio:.3f}" for ratio in repeat) for repeat in repeats), sep=" | ", file=sys.stderr)
        ratios[name] = [statistics.median(column) for column in zip(*repeats, strict=True)]
    ratios["geometric mean"] = [statistics.geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    rows = [[name, *(f"{ratio:.3f}" for ratio in row)] for name, row in ratios.items()]
    print(table(["program", *arguments.contenders], rows))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
