#!/usr/bin/env python3
"""Draws the ramp-up of each program as SVG, from the runs that `bench/run.py --json FILE` has saved.

bench/chart.py FILE > docs/ramp-up.svg
"""

import argparse
import json
import math
import statistics
import sys
from collections import defaultdict
from html import escape
from pathlib import Path

from measure import RAMP_ITERATIONS

LINES = {"c2": ("C2", "#d55e00"), "c1": ("C1", "#999999"), "jitserver": ("JITServer", "#0072b2")}
COLUMNS = 4
# Of one plot, and of the space that it takes with its labels.
WIDTH, HEIGHT = 180, 130
CELL_WIDTH, CELL_HEIGHT = 230, 180
TICKS_MS = [digit * 10**power for power in range(6) for digit in (1, 2, 5)]

Curves = dict[str, list[float]]


def read_curves(file: Path) -> dict[str, Curves]:
    """By program and configuration, the median time of each iteration."""
    runs: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for run in map(json.loads, file.read_text().splitlines()):
        if run["configuration"] in LINES:
            runs[run["program"]][run["configuration"]].append(run["iteration_wall_ms"][:RAMP_ITERATIONS])
    return {
        program: {name: list(map(statistics.median, zip(*times, strict=False))) for name, times in by_name.items()}
        for program, by_name in runs.items()
    }


def plot(program: str, curves: Curves) -> list[str]:
    times = [time for curve in curves.values() for time in curve]
    low, high = math.log(0.9 * min(times)), math.log(1.1 * max(times))

    def x(iteration: int) -> int:
        return WIDTH * (iteration - 1) // (RAMP_ITERATIONS - 1)

    def y(time: float) -> int:
        return round(HEIGHT * (high - math.log(time)) / (high - low))

    parts = [f'<text y="-8" font-weight="bold">{escape(program)}</text>']
    for tick in (tick for tick in TICKS_MS if 0 <= y(tick) <= HEIGHT):
        parts.append(f'<path d="M0 {y(tick)}h{WIDTH}" stroke="#e5e5e5"/>')
        parts.append(f'<text x="-5" y="{y(tick) + 4}" text-anchor="end">{tick}</text>')
    for iteration in (1, *range(10, RAMP_ITERATIONS + 1, 10)):
        parts.append(f'<text x="{x(iteration)}" y="{HEIGHT + 14}" text-anchor="middle">{iteration}</text>')
    for name, curve in curves.items():
        points = " ".join(f"{x(iteration)},{y(time)}" for iteration, time in enumerate(curve, 1))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{LINES[name][1]}" stroke-width="1.6"/>')
    return parts


def chart(programs: dict[str, Curves]) -> str:
    width, height = COLUMNS * CELL_WIDTH + 10, math.ceil(len(programs) / COLUMNS) * CELL_HEIGHT + 30
    legend = " ".join(f'<tspan fill="{colour}" font-weight="bold">{title}</tspan>' for title, colour in LINES.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"',
        ' font-family="sans-serif" font-size="11">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="45" y="18" font-size="13">Milliseconds for each iteration: {legend}</text>',
    ]
    for index, (program, curves) in enumerate(programs.items()):
        row, column = divmod(index, COLUMNS)
        parts += [f'<g transform="translate({45 + column * CELL_WIDTH} {52 + row * CELL_HEIGHT})">']
        parts += [*plot(program, curves), "</g>"]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    saved = parser.parse_args().file
    try:
        print(chart(read_curves(saved)))
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"chart.py: cannot draw {saved}: {error!r}")
