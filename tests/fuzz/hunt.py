#!/usr/bin/env python3
"""Generates programs from seeds, and compares their results on server code with the interpreter's.

tests/fuzz/hunt.py --seeds 0 200
tests/fuzz/hunt.py --seeds 0 10000 --jdks /jdk17 /jdk21 /jdk25 --binary target/release/jitserver

Batches take turns at the JDKs, collectors and stress modes, and lack passes by chance.
A program that fails is shrunk and printed.
"""

import argparse
import itertools
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bytecode import BytecodeProgram
from faulty import ROOT, TARGET
from program import Dropped, Program
from source import SourceProgram

HERE = Path(__file__).resolve().parent
JVM_OPTIONS = [
    ["-XX:+UseG1GC"],
    ["-XX:+UseSerialGC", "-Xmn2m"],
    ["-XX:+UseParallelGC", "-XX:-UseCompressedOops"],
    ["-XX:+UseG1GC", "-XX:HeapBaseMinAddress=40g", "-XX:UseAVX=0"],
    ["-XX:+UseParallelGC", "-XX:HeapBaseMinAddress=8g"],
    ["-XX:+UseSerialGC", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseCompactObjectHeaders"],
    # For a debugger, code keeps its dead locals.
    ["-XX:+UseSerialGC", "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"],
]
# Time goes to the generated code, and not to the makers of its inputs.
THRIFT = ["-Dharness.warmUpCalls=96", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,programs.Support::*"]
THRIFT += ["-XX:-DontCompileHugeMethods", "-XX:CompileCommand=dontinline,programs.*::apart*"]
# The callers of the VM's stubs get hot within a batch.
LIBRARIES = [
    "com.sun.crypto.provider.*",
    "sun.security.provider.*",
    "java.util.zip.*",
    "java.math.*",
    "java.util.Base64*",
]
THRIFT += [f"-XX:CompileCommand=CompileThresholdScaling,{classes}::*,0.05" for classes in LIBRARIES]
# Their number has no factor in common with those of the JDKs and options.
STRESS = ["", "loads", "few-registers", "hostile", "loads,inline-all", "deoptimize", "hostile,slow-paths", "loads"]
HEAD = """package programs;
import harness.*;
import java.nio.ByteBuffer;
import programs.Library.Halves;
import programs.Support.*;
import static programs.Support.*;
"""
TIMEOUT_S = 600
# The status of `timeout`.
TIMED_OUT = 124
VERIFY = "JITSERVER__COMPILER__VERIFY"

Variant = tuple[Program, Dropped]


class HuntError(Exception):
    """The hunt itself went wrong."""


@dataclass(frozen=True)
class Setup:
    binary: Path
    jdk: Path
    jvm_options: list[str]
    stress: str
    disabled: str

    def __str__(self) -> str:
        return f"{self.jdk} {' '.join(self.jvm_options)} {self.stress} {self.disabled and 'without '}{self.disabled}"

    def failures(self, variants: dict[str, Variant]) -> dict[str, str]:
        """The names of those that fail, each with how."""
        harness = Path(_call([str(ROOT / "tests" / "compile-java")], {"JAVA_HOME": str(self.jdk)}).strip())
        with tempfile.TemporaryDirectory() as folder:
            class_path = f"{folder}:{harness}/classes"
            self._build(Path(folder), class_path, variants)
            java = [str(self.jdk / "bin" / "java"), f"@{ROOT}/tests/java/harness/jvm.args", "-cp", class_path]
            java += [f"-Xbootclasspath/a:{harness}/boot", f"-XX:ErrorFile={tempfile.gettempdir()}/hs_err_pid%p.log"]
            main = ["harness.Main", "Fuzz", f"{folder}/expected"]
            # With the same processor features, on which the bits of some NaNs depend.
            _call([*java, *self.jvm_options, "-Xint", *main], {})
            options = [*THRIFT, *self.jvm_options]
            if "hostile" in self.stress:
                options += [f"-javaagent:{harness}/agent.jar", "-Dharness.hostile=programs.Support"]
            return self._verify([str(self.binary), "run", "--", *java, *options, *main], sorted(variants))

    def _build(self, folder: Path, class_path: str, variants: dict[str, Variant]) -> None:
        (folder / "programs").mkdir()
        for name, (program, dropped) in variants.items():
            for class_name, content in program.class_files(name, dropped).items():
                (folder / "programs" / f"{class_name}.class").write_bytes(content)
        members = "".join(program.members(name, dropped) for name, (program, dropped) in variants.items())
        classes = "".join(program.classes(name) for name, (program, _) in variants.items())
        (folder / "Fuzz.java").write_text(f"{HEAD}public final class Fuzz {{\n{members}}}\n{classes}")
        javac = [str(self.jdk / "bin" / "javac"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-nowarn"]
        javac += ["-J-Xmx1g", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"]
        _call(
            [*javac, "-cp", class_path, "-d", str(folder), str(folder / "Fuzz.java"), *map(str, HERE.glob("*.java"))],
            {},
        )

    def _verify(self, command: list[str], names: list[str]) -> dict[str, str]:
        variables = {"JITSERVER_STRICT": "1", VERIFY: os.environ.get(VERIFY, "true")}
        variables |= {"JITSERVER__COMPILER__STRESS": self.stress} if self.stress else {}
        variables |= {"JITSERVER__COMPILER__DISABLED": self.disabled} if self.disabled else {}
        if "hostile" in self.stress:
            # On 25 this loop zeroes each of the harness's arenas, and its polls would collect for most of the time.
            variables["JITSERVER__FILTER__SKIP"] = "jdk.internal.foreign.SegmentFactories::initNativeMemory"
        failures: dict[str, str] = {}
        # The harness names each check before it runs, so a crash costs one and the rest get a new JVM.
        while names:
            ended = _run([*command, *names], variables)
            output = ended.stdout
            if ended.returncode == TIMED_OUT:
                output += f"the JVM was ended after {TIMEOUT_S} s, which count from the start of its batch\n"
            output = re.sub(r"(WB error|Warning: 'NoSuchMethodError').*\n", "", output)
            reports = re.findall(r"^(p\d+) (.*?)(?=^p\d+ |^\d+ of \d+ checks|\Z)", output, re.MULTILINE | re.DOTALL)
            if not reports:
                raise HuntError(f"the harness did not start:\n{output}")
            failures |= {name: report[:3000] for name, report in reports if report.strip() != "ok"}
            names = names[len(reports) :]
        return failures


def _run(command: list[str], variables: dict[str, str]) -> "subprocess.CompletedProcess[str]":
    # Through `timeout`, so that a JVM that hangs is ended, and what it printed is kept.
    return subprocess.run(
        ["timeout", str(TIMEOUT_S), *command],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def _call(command: list[str], variables: dict[str, str]) -> str:
    done = _run(command, variables)
    if done.returncode != 0:
        raise HuntError(f"{' '.join(command)} ended with status {done.returncode}\n{done.stdout[:4000]}")
    return done.stdout.splitlines()[-1] if done.stdout else ""


def optional_passes(binary: Path) -> list[str]:
    """The binary lists them when it is asked to disable one that it does not know."""
    complaint = _run([str(binary), "replay", "--disable", "?"], {}).stdout
    listed = re.search(r"is not one of (.+)", complaint)
    if not listed:
        raise HuntError(f"{binary} does not list its passes\n{complaint}")
    return listed[1].split(", ")


def passes_to_disable(optional: list[str], turn: int) -> str:
    rng = random.Random(turn)
    return ",".join(rng.sample(optional, rng.choice([0, 0, 1, 2, 4])))


def generate(seed: int) -> Program:
    return BytecodeProgram(seed) if seed % 5 == 4 else SourceProgram(seed)


def shrink(program: Program, try_out: Callable[[dict[str, Variant]], dict[str, str]]) -> Dropped:
    """Finds the statements that the failure can do without one by one, and then drops as many of them as it can."""

    def failing(candidates: list[Dropped]) -> list[Dropped]:
        variants = {f"p{index}": (program, dropped) for index, dropped in enumerate(candidates)}
        failures = try_out(variants) if variants else {}
        return [dropped for name, (_, dropped) in variants.items() if name in failures]

    dropped: Dropped = frozenset()
    while singles := failing([dropped | {statement} for statement in program.root.within(dropped)]):
        dropped = (failing(list(itertools.accumulate(singles, lambda a, b: a | b))) or singles)[-1]
    return dropped


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    java = os.environ.get("JAVA_HOME") or Path(shutil.which("java") or "java").resolve().parent.parent
    jdks = [Path(home) for home in os.environ.get("JITSERVER_TEST_JDKS", str(java)).split(":")]
    binary = os.environ.get("JITSERVER_BINARY", TARGET / "debug" / "jitserver")
    add = parser.add_argument
    add("--seeds", nargs=2, type=int, default=[0, 200], metavar=("FIRST", "END"), help="default: 0 200")
    add("--batch", type=int, default=100, help="seeds for each setup in turn, counted from 0 (default: 100)")
    add("--jdks", nargs="+", type=Path, default=jdks, help="default: JITSERVER_TEST_JDKS, JAVA_HOME or the PATH's")
    add("--binary", type=Path, default=binary, help="default: JITSERVER_BINARY, else the debug build")
    add("--no-shrinking", action="store_true")
    arguments = parser.parse_args()
    if arguments.batch < 1 or not 0 <= arguments.seeds[0] < arguments.seeds[1]:
        parser.error("--batch must be positive, and --seeds a range of numbers from 0 that is not empty")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    optional = optional_passes(arguments.binary)
    failed = 0
    for turn, seeds in itertools.groupby(range(*arguments.seeds), lambda seed: seed // arguments.batch):
        jdk = arguments.jdks[turn % len(arguments.jdks)]
        options, stress = JVM_OPTIONS[turn % len(JVM_OPTIONS)], STRESS[turn % len(STRESS)]
        setup = Setup(arguments.binary, jdk, options, stress, passes_to_disable(optional, turn))
        variants: dict[str, Variant] = {f"p{seed}": (generate(seed), frozenset()) for seed in seeds}
        failures = setup.failures(variants)
        print(
            f"{len(variants) - len(failures)} of {len(variants)} hold from {next(iter(variants))}: {setup}", flush=True
        )
        for name, failure in failures.items():
            print(f"seed {name[1:]}: {failure}", flush=True)
            if not arguments.no_shrinking:
                program = variants[name][0]
                print(program.members(name, shrink(program, setup.failures)) + program.classes(name), flush=True)
        failed += len(failures)
    print(f"{failed} of {len(range(*arguments.seeds))} programs failed")
    return min(failed, 1)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except HuntError as error:
        sys.exit(f"hunt.py: {error}")
