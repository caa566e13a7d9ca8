"""Turns runs into Markdown tables."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable

from measure import Run

COLUMNS = {
    "warm_ms": ("warm ms", ".1f"),
    "best_ms": ("best ms", ".1f"),
    "ramp_s": ("ramp-up s", ".1f"),
    "jvm_cpu_s": ("JVM CPU s", ".1f"),
    "tier_4_cpu_s": ("of it tier 4", ".2f"),
    "server_cpu_s": ("server CPU s", ".2f"),
    "jvm_peak_mib": ("JVM MiB", ".0f"),
    "server_peak_mib": ("server MiB", ".0f"),
    "requests": ("requests", ".0f"),
    "round_trips": ("trips each", ".2f"),
    "refused_percent": ("refused %", ".1f"),
    "refused_osr": ("OSR refused", ".0f"),
    "stale_percent": ("stale %", ".1f"),
    "wire_mib": ("wire MiB", ".1f"),
}
# A figure, and the configuration and figure that it is divided by.
RATIOS = {
    "warm / C2": ("warm_ms", "c2", "warm_ms"),
    "best / C2": ("best_ms", "c2", "best_ms"),
    "warm / C1": ("warm_ms", "c1", "warm_ms"),
    "ramp-up / C2": ("ramp_s", "c2", "ramp_s"),
    "JVM CPU / C2": ("jvm_cpu_s", "c2", "jvm_cpu_s"),
    "tier 4 in the JVM / C2": ("tier_4_cpu_s", "c2", "tier_4_cpu_s"),
    "server CPU / C2": ("server_cpu_s", "c2", "tier_4_cpu_s"),
}


class Report:
    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs: dict[tuple[str, str], list[Run]] = defaultdict(list)
        for run in runs:
            self.runs[run.program, run.configuration].append(run)

    def median(self, program: str, configuration: str, figure: str) -> float | None:
        values = [run.figures[figure] for run in self.runs.get((program, configuration), []) if figure in run.figures]
        return statistics.median(values) if values else None

    def figures(self) -> str:
        rows = []
        for (program, configuration), runs in self.runs.items():
            cells = [_cell(self.median(program, configuration, name), form) for name, (_, form) in COLUMNS.items()]
            if len(runs) > 1:
                warm = [run.figures["warm_ms"] for run in runs]
                cells[0] += f" ({min(warm):.0f}-{max(warm):.0f})"
            rows.append([program, configuration, *cells])
        return table(["program", "configuration", *(title for title, _ in COLUMNS.values())], rows)

    def ratios(self) -> str:
        programs = dict.fromkeys(program for program, _ in self.runs)
        rows = []
        for configuration in dict.fromkeys(configuration for _, configuration in self.runs):
            cells = []
            for figure, base, base_figure in RATIOS.values():
                pairs = [(self.median(p, configuration, figure), self.median(p, base, base_figure)) for p in programs]
                ratios = [value / divisor for value, divisor in pairs if value and divisor]
                cells.append(_cell(statistics.geometric_mean(ratios) if len(ratios) == len(pairs) else None, ".3f"))
            rows.append([configuration, *cells])
        return table(["geometric mean", *RATIOS], rows)

    def refusals(self) -> str:
        reasons: Counter[str] = Counter()
        for runs in self.runs.values():
            for run in runs:
                reasons.update(run.refusals)
        return "Refusals in all runs: " + (", ".join(f"{n} {reason}" for reason, n in reasons.most_common()) or "none")

    def facts(self) -> str:
        """Of each first run. With one kind's cache off, only that kind."""
        rows = []
        for (program, configuration), runs in self.runs.items():
            kinds = runs[0].status["facts"] if runs[0].status else {}
            disabled = configuration.partition("cache.disabled=")[2]
            for kind, counts in kinds.items():
                if disabled not in kinds or kind == disabled:
                    rows.append(
                        [program, configuration, kind, *(str(counts[n]) for n in ("hits", "misses", "queries"))]
                    )
        return table(["program", "configuration", "fact", "hits", "misses", "queries"], rows)


def _cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |" for line in lines
    )
