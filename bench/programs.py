"""The benchmark's programs, and how they are built."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
SOURCES = ROOT / "bench" / "java"
JARS = Path("/usr/share/java")


class BenchError(Exception):
    """Something could not be built or run, or gave a wrong result."""


@dataclass(frozen=True)
class Program:
    """A driver in `bench/java`, with the Debian package and the jars that it needs."""

    name: str
    package: str = ""
    jars: tuple[str, ...] = ()

    def driver(self) -> str:
        return (SOURCES / f"{self.name.capitalize()}Workload.java").read_text()

    def build(self, jdk: Path) -> str:
        """Compiles the driver unless that has been done, and returns its class path."""
        jars = [JARS / jar for jar in self.jars]
        for jar in jars:
            if not jar.exists():
                raise BenchError(f"{self.name} needs {jar}: apt-get install {self.package}")
        harness, driver = SOURCES / "Harness.java", self.driver()
        key = hashlib.sha256((harness.read_text() + driver).encode()).hexdigest()[:16]
        classes = TARGET / "bench" / f"{self.name}-{key}"
        class_path = os.pathsep.join(map(str, [classes, *jars]))
        if not (classes / "complete").exists():
            classes.mkdir(parents=True, exist_ok=True)
            source = classes / f"{self.name.capitalize()}Workload.java"
            source.write_text(driver)
            javac = [str(jdk / "bin" / "javac"), "-J-XX:TieredStopAtLevel=1", "--release", "17", "-proc:none"]
            call([*javac, "-cp", class_path, "-d", str(classes), str(harness), str(source)])
            (classes / "complete").touch()
        return class_path


@dataclass(frozen=True)
class WideClass(Program):
    """Reads each field of one class, a hundred in a method, so that compiling should cost the same for each field."""

    fields: int = 0

    def driver(self) -> str:
        starts = range(0, self.fields, 100)
        fields = "".join(f"int f{n};" for n in range(self.fields))
        sums = {start: "+".join(f"w.f{start + n}" for n in range(100)) for start in starts}
        readers = "".join(f"class R{n} {{ static int read(Wide w) {{ return {text}; }} }}" for n, text in sums.items())
        calls = "".join(f"for (int i = 0; i < 4000; i++) sum += R{start}.read(wide);" for start in starts)
        return f"""class Wide {{ {fields} }} {readers}
            public final class {self.name.capitalize()}Workload implements Harness.Workload {{
                public long iterate() {{ Wide wide = new Wide(); wide.f7 = 1; long sum = 0; {calls} return sum; }}
            }}"""


REAL_PROGRAMS = {
    program.name: program
    for program in [
        Program("javac"),
        Program("h2", "libh2-java", ("h2.jar",)),
        Program("rhino", "librhino-java", ("js.jar",)),
        Program(
            "jackson",
            "libjackson2-databind-java",
            ("jackson-databind.jar", "jackson-core.jar", "jackson-annotations.jar"),
        ),
        Program("streams"),
        Program("math", "libcommons-math3-java", ("commons-math3.jar",)),
        Program("lucene", "liblucene8-java", ("lucene-core-8.7.0.jar",)),
        Program("https"),
    ]
}
PROGRAMS = REAL_PROGRAMS | {f"fields{n}": WideClass(f"fields{n}", fields=n) for n in (2600, 26000)}


def cargo_build(*options: str) -> Path:
    """Returns the folder of release builds."""
    manifest = str(ROOT / "server" / "Cargo.toml")
    call(["cargo", "build", "--quiet", "--release", "--locked", "--manifest-path", manifest, *options])
    return TARGET / "release"


def call(command: list[str], variables: dict[str, str] | None = None) -> str:
    """Runs a command that must succeed, and returns its output. Its stderr is ours."""
    environment = {**os.environ, **(variables or {})}
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=1800, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(str(error)) from error
    output = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        raise BenchError(f"{' '.join(command)} ended with status {done.returncode}\n{output[-4000:]}")
    return output
