"""Runs `remat` beside an integer program and PyTorch's own recomputation, on one thread.

Costs and sizes are modelled. The graphs and the peers' results are cached, so only the first run
waits for the peers.
"""

import argparse
import json
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import graphs_models
import graphs_peers
from graphs_optimum import Program
from graphs_prices import live_peak

Json = dict[str, Any]
SOLVER_SECONDS = 60
# How far each budget lies from the smallest feasible one towards storing everything.
SMALL_BUDGETS = (0.05, 0.2, 0.4, 0.65, 0.9)
LARGE_BUDGETS = ("15%", "30%", "50%", "70%", "100%")
PEERS = {
    "checkpoint_sequential": graphs_peers.sequential,
    "activation_memory_budget": graphs_peers.memory_budget,
}
ORDERS = {"Listed order": ["--keep-order"], "Reordered": []}


def table(title: str, heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for cells in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(cells), "|", flush=True)


def percent(share: float | None) -> str:
    return "infeasible" if share is None else f"{100 * share:.3g}" if share >= 1e-6 else "0"


def optima(make: Callable[[], Json]) -> Json:
    graph = make()
    program, most = Program(graph["nodes"]), live_peak(graph)
    least = program.smallest_budget(SOLVER_SECONDS).found or most
    budgets = [round(least + (most - least) * share) for share in SMALL_BUDGETS]
    points = [
        {"budget": budget} | asdict(program.least_overhead(budget, SOLVER_SECONDS))
        for budget in budgets
    ]
    return {"graph": graph, "points": points}


def recorded(make: Callable[[], graphs_models.Task], is_plain: bool) -> Json:
    graph = make().record()
    return {"graph": graphs_models.plain(graph) if is_plain else graph}


def undominated(points: list[Json]) -> list[Json]:
    """The peer at its best: the settings that no other beats in both peak and cost."""
    front: list[Json] = []
    for point in sorted(points, key=lambda each: (each["peak"], each["overhead"])):
        if not front or point["overhead"] < front[-1]["overhead"]:
            front.append(point)
    return front


@dataclass
class Case:
    """A budget that the solver has solved, and our plan for it."""

    graph: str
    solver: Json
    ours: Json | None

    @property
    def excess(self) -> float:
        gap = self.ours["overhead"] - self.solver["found"] if self.ours else float("inf")
        return 100 * float(gap)


def optimum_row(name: str, cases: list[Case]) -> list[str]:
    planned = [(case.solver, case.ours) for case in cases if case.ours]
    excesses = [case.excess for case in cases if case.ours]
    speedups = [solver["seconds"] / ours["plan_seconds"] for solver, ours in planned]
    # Reordering can beat the solver, and our plan is then the best that is known.
    bests = [(min(it["found"], ours["overhead"]), ours["lower_bound"]) for it, ours in planned]
    bounds = [bound / best for best, bound in bests if best > 0.02]
    return [
        name,
        f"{len(planned)} of {len(cases)}",
        f"{sum(excess <= 0.5 for excess in excesses)}",
        f"{median(excesses):z.2f}, {max(excesses):z.2f}" if planned else "",
        f"{median(speedups):.0f}, {min(speedups):.1f}" if planned else "",
        f"{median(bounds):.2f}, {min(bounds):.2f}" if bounds else "",
    ]


class Comparison:
    def __init__(self, remat: Path, cache: Path) -> None:
        self.remat, self.cache = remat, cache
        self.slacks: dict[str, list[float]] = {}  # Of the arena over the live peak.
        cache.mkdir(parents=True, exist_ok=True)

    def cached(self, name: str, make: Callable[[], Json]) -> list[Json]:
        """Returns the `points` that `make` gives, and leaves its `graph` in NAME.json."""
        points_file = self.cache / f"{name}.points.json"
        if not points_file.exists():
            made = make()
            (self.cache / f"{name}.json").write_text(json.dumps(made["graph"]))
            points_file.write_text(json.dumps(made.get("points", [])))
        points: list[Json] = json.loads(points_file.read_text())
        return points

    def plan(self, name: str, budget: int | str, *flags: str) -> Json | None:
        """None if the budget is infeasible."""
        command = [str(self.remat), f"{self.cache}/{name}.json", f"--budget={budget}", "--json"]
        done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
        if "infeasible" in done.stderr:
            return None
        if done.returncode != 0:
            raise RuntimeError(f"{name} at {budget}: status {done.returncode}, {done.stderr}")
        report: Json = json.loads(done.stdout)
        group = "small graphs" if name in graphs_models.SMALL else name.partition(".")[0]
        self.slacks.setdefault(group, []).append(report["peak"] / report["live_peak"] - 1)
        return report

    def optimum(self) -> None:
        solves = {
            name: self.cached(name, partial(optima, make))
            for name, make in graphs_models.SMALL.items()
        }
        solved = [(name, at) for name, points in solves.items() for at in points if at["is_solved"]]
        seconds = [point["seconds"] for _, point in solved]
        print(
            f"\nHiGHS solved {len(solved)} of {len(solves) * len(SMALL_BUDGETS)} budgets, in "
            f"{median(seconds):.2f} s at the median and {max(seconds):.0f} s at most. Its optimum "
            "is for the listed order, and for live bytes; our plans must also fit an arena."
        )
        heading = ["Graph", "Planned", "Within 0.5", "Points above: median, most"]
        heading += ["Times sooner: median, least", "Bound over a best above 2%: median, least"]
        for order, flags in ORDERS.items():
            cases = [Case(name, at, self.plan(name, at["budget"], *flags)) for name, at in solved]
            groups = {name: [case for case in cases if case.graph == name] for name in solves}
            groups["All"] = cases
            table(order, heading, (optimum_row(*group) for group in groups.items() if group[1]))
            misses = [
                f"{case.graph} at {case.solver['budget']} "
                f"({percent(case.ours['overhead'] if case.ours else None)} "
                f"for {percent(case.solver['found'])})"
                for case in cases
                if case.excess > 0.5
            ]
            print(f"\nMore than 0.5 points above: {'; '.join(misses) or 'none'}.")

    def pytorch(self) -> None:
        for model, make in graphs_models.LARGE.items():
            for peer, sweep in PEERS.items():
                self.beside(f"{model}.{peer}", partial(sweep, make))

    def beside(self, name: str, sweep: Callable[[], Json]) -> None:
        points = undominated(self.cached(name, sweep))
        plans = [self.plan(name, point["peak"]) for point in points]
        ours = [plan["overhead"] if plan else None for plan in plans]
        table(
            f"{name.replace('.', ' and ')}: recomputed cost in % of the whole, at equal peak",
            ["Its setting", *(point["setting"] for point in points)],
            [
                ["Peak, MB", *(f"{point['peak'] / 1e6:.0f}" for point in points)],
                ["PyTorch", *(percent(point["overhead"]) for point in points)],
                ["memwall", *map(percent, ours)],
            ],
        )
        verdicts: dict[str, list[int]] = {"less": [], "the same": [], "more": []}
        for point, overhead in zip(points, ours, strict=True):
            gap = 1 if overhead is None else round(overhead - point["overhead"], 9)
            verdicts["less" if gap < 0 else "more" if gap else "the same"].append(point["peak"])
        summary = f"\nWe recompute less at {len(verdicts.pop('less'))} of {len(points)} peaks"
        rest = [f"{verdict} at {peaks} bytes" for verdict, peaks in verdicts.items() if peaks]
        print("; ".join([summary, *rest]) + ".")

    def scale(self) -> None:
        rows = []
        for model, make in (graphs_models.LARGE | graphs_models.DEEP).items():
            for name, is_plain in ((model, False), (f"{model}.plain", True)):
                self.cached(name, partial(recorded, make, is_plain))
                count = len(json.loads((self.cache / f"{name}.json").read_text())["nodes"])
                cells = [
                    f"{plan['plan_seconds']:.2f} s, {percent(plan['overhead'])}%"
                    if (plan := self.plan(name, budget))
                    else "infeasible"
                    for budget in LARGE_BUDGETS
                ]
                rows.append([name, f"{count:,}", *cells])
        title = "Time to plan, and overhead, at a share of storing everything"
        table(title, ["Graph", "Nodes", *LARGE_BUDGETS], rows)

    def arena(self) -> None:
        rows = [
            [group, str(len(slacks)), percent(median(slacks)), percent(max(slacks))]
            for group, slacks in self.slacks.items()
        ]
        title = "The arena over the live peak in the plans above, in %"
        table(title, ["Graphs", "Plans", "Median", "Most"], rows)


def main() -> None:
    parts = ("optimum", "pytorch", "scale")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("remat", type=Path, help="the program")
    parser.add_argument("cache", type=Path, help="a folder; delete it to run the peers again")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()

    comparison = Comparison(arguments.remat, arguments.cache)
    for part in arguments.parts:
        getattr(comparison, part)()
    comparison.arena()


if __name__ == "__main__":
    main()
