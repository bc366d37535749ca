"""The least recomputation in a plain graph, from an integer program in the manner of Checkmate.

Stage t ends with the first computation of node t. Before that it may compute earlier nodes again,
each once and in order. The budget is of live bytes: the program does not place them in an arena.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp  # type: ignore[import-untyped]
from scipy.sparse import coo_array  # type: ignore[import-untyped]

Nodes = list[dict[str, Any]]
Terms = list[tuple[int, float]]  # Variables, with their factors.
TOLERANCE = 1e-4  # Of the total cost, so about 0.01 points of overhead.


@dataclass
class Solution:
    found: float | None  # None if the solver found no schedule.
    bound: float | None
    seconds: float  # Of the CPU, in the solver alone.
    is_solved: bool


class Program:
    """Minimises over `computes[t, i]`: whether stage t computes node i."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes
        self.unit = max(node["bytes"] for node in nodes)
        self.readers = [
            [later for later, node in enumerate(nodes) if number in node["inputs"]]
            for number in range(len(nodes))
        ]
        self.is_integer: list[bool] = []
        self.rows: list[Terms] = []  # Each sums to at most 0.
        self.budget = self.variable(is_integer=False)
        self.computes: dict[tuple[int, int], int] = {}
        kept: dict[int, int] = {}
        for stage in range(len(nodes)):
            kept = self.add_stage(stage, kept)

    def variable(self, is_integer: bool) -> int:
        self.is_integer.append(is_integer)
        return len(self.is_integer) - 1

    def of_use_from(self, stage: int) -> list[int]:
        """The nodes before the stage that it or a later one may read."""
        useful: set[int] = set()
        for number in reversed(range(stage)):
            if any(
                reader >= stage or (reader in useful and self.nodes[reader]["recomputable"])
                for reader in self.readers[number]
            ):
                useful.add(number)
        return sorted(useful)

    def add_stage(self, stage: int, arriving: dict[int, int]) -> dict[int, int]:
        """Takes the variables that say which values enter it, and gives those that leave."""
        steps = [number for number in arriving if self.nodes[number]["recomputable"]] + [stage]
        computes = {step: self.variable(is_integer=True) for step in steps}
        self.computes |= {(stage, step): computes[step] for step in steps}
        leaving = {number: self.variable(is_integer=True) for number in self.of_use_from(stage + 1)}
        memory: dict[int, Terms] = {step: [(self.budget, -1)] for step in steps}
        for number in [*arriving, stage]:
            # The sum of `held` is 1 while the value is in memory. It can only fall, after a use.
            held = [arriving[number]] if number in arriving else []
            readers = [step for step in steps if step in self.readers[number]]
            ends = [computes[reader] for reader in readers]
            ends += [leaving[number]] if number in leaving else []
            has_lapsed = False
            for step in [*steps, len(self.nodes)]:
                if step == number:
                    held = [*held, computes[step]]
                elif step > number and (has_lapsed or step <= self.first_after(number, steps)):
                    held = self.hold_until(ends, held)
                has_lapsed = step in readers
                if step in memory:
                    size = self.nodes[number]["bytes"] / self.unit
                    memory[step] += [(each, size) for each in held]
        self.rows += memory.values()
        return leaving

    def first_after(self, number: int, steps: list[int]) -> int:
        return next((step for step in steps if step > number), len(self.nodes))

    def hold_until(self, ends: list[int], held: list[int]) -> list[int]:
        """Takes the next use off `ends`. The value lives until then if that or a later one runs."""
        if not ends:
            return []
        use = holds = ends.pop(0)
        if ends:
            holds = self.variable(is_integer=False)
            self.rows.append([(use, 1), (holds, -1)])
        self.rows.append([(holds, 1), *((each, -1) for each in held)])
        return [holds]

    def solve(self, objective: Terms, budget: float, seconds: float) -> Solution:
        count = len(self.is_integer)
        costs, lower, upper = np.zeros(count), np.zeros(count), np.ones(count)
        for variable, factor in objective:
            costs[variable] = factor
        lower[[self.computes[stage, stage] for stage in range(len(self.nodes))]] = 1
        upper[self.budget] = budget / self.unit
        entries = [(at, *term) for at, row in enumerate(self.rows) for term in row]
        rows, columns, factors = zip(*entries, strict=True)
        matrix = coo_array((factors, (rows, columns)), shape=(len(self.rows), count))
        start = time.process_time()
        result = milp(
            costs,
            integrality=self.is_integer,
            bounds=Bounds(lower, upper),
            constraints=LinearConstraint(matrix, ub=0),
            options={"time_limit": seconds, "mip_rel_gap": TOLERANCE},
        )
        spent = time.process_time() - start
        return Solution(result.fun, result.mip_dual_bound, spent, result.status == 0)

    def smallest_budget(self, seconds: float) -> Solution:
        solution = self.solve([(self.budget, 1)], np.inf, seconds)
        return rescaled(solution, self.unit, 0)

    def least_overhead(self, budget: int, seconds: float) -> Solution:
        """As a share of the cost of computing each node once."""
        percent = sum(node["cost"] for node in self.nodes) / 100
        costs = [(x, self.nodes[at]["cost"] / percent) for (_, at), x in self.computes.items()]
        return rescaled(self.solve(costs, budget, seconds), 0.01, -1)


def rescaled(solution: Solution, factor: float, shift: float) -> Solution:
    found, bound = (
        None if value is None else max(0.0, value * factor + shift)
        for value in (solution.found, solution.bound)
    )
    return Solution(found, bound, solution.seconds, solution.is_solved)
