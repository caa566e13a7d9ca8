"""One run of one program: a fresh JVM and, if it needs one, a fresh server."""

import contextlib
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from delay import delayed
from programs import BenchError, Program, call

JVM_OPTIONS = [
    # With a fixed heap that has been touched, resident memory differs only outside it.
    "-Xms256m",
    "-Xmx256m",
    "-XX:+AlwaysPreTouch",
    # A thread that ends takes its CPU time out of /proc.
    "-XX:-UseDynamicNumberOfCompilerThreads",
    "-Duser.language=en",
    "-Duser.country=US",
]
STOCK_OPTIONS = {"c2": [], "c1": ["-XX:TieredStopAtLevel=1"]}
RAMP_ITERATIONS = 40
TIER_4_THREADS = ("C2 Compiler", "JVMCI", "jitserver")


@dataclass(frozen=True)
class Setup:
    """What all runs have in common."""

    jdk: Path
    binary: Path
    jvm_options: list[str]
    iterations: int
    # The JVM's CPU and the server's, if each is to have one of its own.
    cpus: tuple[int, int] | None = None

    def on_cpu(self, index: int) -> list[str]:
        return ["taskset", "-c", str(self.cpus[index])] if self.cpus else []


@dataclass
class Configuration:
    """`c2`, `c1`, or `jitserver` with any of `+SECTION.KEY=VALUE`, `+delay=MS` and `+outage=SECONDS` (at first)."""

    name: str
    variables: dict[str, str] = field(default_factory=dict)
    delay_ms: float = 0
    outage_s: float = 0

    @classmethod
    def parse(cls, name: str) -> "Configuration":
        configuration = cls(name)
        if name in STOCK_OPTIONS:
            return configuration
        if not re.fullmatch(r"jitserver(\+\w+\.\w+=[^+]+|\+(delay|outage)=\d+(\.\d+)?)*", name):
            raise BenchError(f"{name} is not c2, c1, or like jitserver+delay=5+cache.disabled=link")
        for setting in name.split("+")[1:]:
            key, value = setting.split("=", 1)
            if key == "delay":
                configuration.delay_ms = float(value)
            elif key == "outage":
                configuration.outage_s = float(value)
            else:
                configuration.variables["JITSERVER__" + key.upper().replace(".", "__")] = value
        return configuration


@dataclass
class Run:
    program: str
    configuration: str
    checksum: str
    figures: dict[str, float]
    iteration_wall_ms: list[float]
    refusals: dict[str, int] = field(default_factory=dict)
    # The server's /status, after the JVM has gone.
    status: dict[str, Any] | None = None


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    port: int
    admin: str

    def cpu_seconds(self) -> float:
        return thread_cpu_seconds(self.process.pid)


def thread_cpu_seconds(process: int, prefixes: tuple[str, ...] = ("",)) -> float:
    """Of the live threads whose names start with one of the prefixes."""
    nanos = 0
    for task in Path(f"/proc/{process}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            if (task / "comm").read_text().startswith(prefixes):
                nanos += int((task / "schedstat").read_text().split()[0])
    return nanos / 1e9


def mib(process: int, field: str) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


def measure(setup: Setup, program: Program, configuration: Configuration) -> Run:
    if configuration.name in STOCK_OPTIONS:
        return _run_jvm(setup, program, configuration, STOCK_OPTIONS[configuration.name], {})
    java = str(setup.jdk / "bin" / "java")
    command = [*setup.on_cpu(0), str(setup.binary), "java-options", "--java", java, "--", *setup.jvm_options]
    options = shlex.split(call(command))
    if not options:
        raise BenchError("jitserver cannot serve this JVM")
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(serve(setup.binary, configuration.variables, launcher=setup.on_cpu(1)))
        delay, outage = configuration.delay_ms, configuration.outage_s
        port = stack.enter_context(delayed(server.port, delay, outage)) if delay or outage else server.port
        report_file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "report.json")
        variables = {
            "JITSERVER_URL": f"http://127.0.0.1:{port}",
            "JITSERVER_STRICT": "" if outage else "1",
            "JITSERVER_REPORT": str(report_file),
        }
        run = _run_jvm(setup, program, configuration, options, variables)
        run.figures |= {"server_cpu_s": server.cpu_seconds(), "server_peak_mib": mib(server.process.pid, "VmHWM")}
        run.status = json.loads(call([str(setup.binary), "status", "--json", "--admin", server.admin]))
        report = json.loads(report_file.read_text())
    run.figures["tier_4_cpu_s"] += report["class_load_seconds"]
    requests, osr = max(1, report["requests"]), report["osr"]
    # In strict mode, only the requests that the JVM's exit cut short find no server.
    ignored = "" if outage else "no_server"
    run.refusals = {reason: count for reason, count in report["refused"].items() if reason != ignored}
    refused_osr = sum(count for reason, count in osr["refused"].items() if reason != ignored)
    run.figures |= {
        "requests": report["requests"],
        "round_trips": report["round_trips"] / requests,
        "refused_percent": 100 * (sum(run.refusals.values()) - refused_osr) / max(1, requests - osr["requests"]),
        "refused_osr": refused_osr,
        "stale_percent": 100 * report["stale"] / requests,
        "wire_mib": (report["bytes_sent"] + report["bytes_received"]) / 2**20,
    }
    return run


def _run_jvm(
    setup: Setup, program: Program, configuration: Configuration, options: list[str], variables: dict[str, str]
) -> Run:
    command = [*setup.on_cpu(0), str(setup.jdk / "bin" / "java"), *JVM_OPTIONS, *options, *setup.jvm_options]
    command += ["-cp", program.build(setup.jdk), "Harness", program.name, str(setup.iterations)]
    output = call(command, variables)
    result = json.JSONDecoder().raw_decode(output, output.rindex('{"workload":'))[0]
    quarter = max(1, setup.iterations // 4)
    threads = result["thread_cpu_ms"].items()
    figures = {
        "warm_ms": statistics.median(result["iteration_cpu_ms"][-quarter:]),
        "best_ms": min(result["iteration_cpu_ms"]),
        "ramp_s": sum(result["iteration_wall_ms"][:RAMP_ITERATIONS]) / 1000,
        "jvm_cpu_s": result["process_cpu_ms"] / 1000,
        "tier_4_cpu_s": sum(ms for name, ms in threads if name.startswith(TIER_4_THREADS)) / 1000,
        "jvm_peak_mib": result["peak_rss_kb"] / 1024,
    }
    return Run(program.name, configuration.name, result["checksum"], figures, result["iteration_wall_ms"])


def _show(line: str) -> None:
    if " INFO " not in line:
        sys.stderr.write(line)


@contextlib.contextmanager
def serve(
    binary: Path, variables: dict[str, str], log: Callable[[str], None] = _show, launcher: Sequence[str] = ()
) -> Iterator[Server]:
    command = [*launcher, str(binary), "serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env={**os.environ, **variables}, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            line = process.stderr.readline()
            listening = re.search(r"url=http://127\.0\.0\.1:(\d+) admin=(\S+)", line)
            if not listening:
                raise BenchError(f"the server did not start: {line}")
            threading.Thread(target=_pass_on, args=(process.stderr, log), daemon=True).start()
            yield Server(process, int(listening[1]), listening[2])
        finally:
            process.terminate()
            process.wait()


def _pass_on(lines: Iterator[str], log: Callable[[str], None]) -> None:
    with contextlib.suppress(ValueError):  # Closed, once the server has ended.
        for line in lines:
            log(line)


def default_jdk() -> Path:
    if home := os.environ.get("JAVA_HOME"):
        return Path(home)
    if java := shutil.which("java"):
        return Path(java).resolve().parent.parent
    raise BenchError("there is no java on the PATH; set JAVA_HOME or pass --jdk")
