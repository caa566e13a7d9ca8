#!/usr/bin/env python3
"""Records one javac session, and plays it against one server in waves of 100 sessions at once, with no JVM."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from measure import Configuration, Setup, default_jdk, measure, mib, serve
from programs import PROGRAMS, BenchError, call, cargo_build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waves", type=int, default=1)
    parser.add_argument("--requests", type=int, help="end each session after this many")
    parser.add_argument("--cache", default="512MiB", help="cache.total_size (default: as in a container of 1 GiB)")
    parser.add_argument("--binary", type=Path, help="the jitserver to use (default: a release build)")
    parser.add_argument("--generator", type=Path, help="the load generator to use (default: a release build)")
    arguments = parser.parse_args()
    binary = arguments.binary or cargo_build() / "jitserver"
    generator = arguments.generator or cargo_build("--example", "load") / "examples" / "load"
    limit = [] if arguments.requests is None else ["--requests", str(arguments.requests)]
    with tempfile.TemporaryDirectory() as folder:
        recording = Configuration.parse(f"jitserver+record.dir={folder}+record.sessions=true")
        measure(Setup(default_jdk(), binary, ["-XX:+UseG1GC"], 10), PROGRAMS["javac"], recording)
        with serve(binary, {"JITSERVER__CACHE__TOTAL_SIZE": arguments.cache}) as server:
            command = [str(generator), *map(str, Path(folder).iterdir()), "--server", f"http://127.0.0.1:{server.port}"]
            for _ in range(arguments.waves):
                counts = call([*command, *limit]).strip()
                time.sleep(15)  # The allocator takes 10 s to hand back what the sessions freed.
                peak, now = (mib(server.process.pid, field) for field in ("VmHWM", "VmRSS"))
                memory = f"peak {peak:.0f} MiB, now {now:.0f} MiB"
                print(f"{counts}; {memory}; {server.cpu_seconds():.0f} s of CPU so far", flush=True)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
