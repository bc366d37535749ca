"""Times memwall's checkpointing beside checkpoint_schedules and pyrevolve.

A time is for planning and then reading every action. Steps and adjoints cost 1 each.
"""

import argparse
import ctypes
import math
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import checkpoint_schedules as peer  # type: ignore[import-untyped]
from pyrevolve import crevolve  # type: ignore[import-untyped]

UNLIMITED = 2**64 - 1
Work = Callable[[], float]


class Chain(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("steps", "ram", "disk")),
        *((name, ctypes.c_double) for name in ("write", "read")),
        ("holds_tapes", ctypes.c_bool),
    )


def cost_of(make: Callable[[], Any], chain: Chain) -> float:
    """Of a schedule from checkpoint_schedules."""
    cost = float(chain.steps)
    for action in make():
        if isinstance(action, peer.Forward):
            cost += action.n1 - action.n0
            cost += chain.write if action.storage == peer.StorageType.DISK else 0
        elif isinstance(action, peer.Copy | peer.Move):
            cost += chain.read if action.from_storage == peer.StorageType.DISK else 0
        elif isinstance(action, peer.EndReverse):
            break
    return cost


def revolve_cost(chain: Chain) -> float:
    """Of the C++ Revolve inside pyrevolve, with a call from Python for each action."""
    planner = crevolve.CRevolve(chain.ram, chain.steps, None)
    advance, terminate = crevolve.Action.advance, crevolve.Action.terminate
    cost = float(2 * chain.steps)
    while (action := planner.revolve()) != terminate:
        if action == advance:
            cost += planner.capo - planner.oldcapo
    return cost


def timed(work: Work) -> tuple[float, float]:
    start = time.perf_counter()
    result = work()
    return 1000 * (time.perf_counter() - start), result


def process_kib(name: str) -> int:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index(name) + 1])


def peak_megabytes(work: Work) -> float:
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = process_kib("VmRSS:")
    work()
    return max(process_kib("VmHWM:") - before, 0) * 1024 / 1e6


class Comparison:
    def __init__(self, library: str, rounds: int) -> None:
        self.library = ctypes.CDLL(library)
        self.rounds = rounds

    def ours(self, name: str, *arguments: Chain | int) -> Work:
        function = getattr(self.library, name)
        function.restype = ctypes.c_double
        passed = (
            ctypes.byref(a) if isinstance(a, Chain) else ctypes.c_uint64(a) for a in arguments
        )
        return partial(function, *passed)

    def race(self, case: str, chain: Chain, name: str, theirs: Work) -> None:
        ours = self.ours("unfold_chain", chain)
        pairs = [(timed(theirs), timed(ours)) for _ in range(self.rounds)]
        (_, their_cost), (_, our_cost) = pairs[0]
        if our_cost > their_cost:
            sys.exit(f"{case}: our cost is {our_cost}, and {name} reaches {their_cost}")
        its, own = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
        ratio = statistics.median(a[0] / b[0] for a, b in pairs)
        cells = f"{its:,.0f} | {own:.2f} | **{ratio:,.0f}** | {their_cost / our_cost:.3f}"
        print(f"| {case} | {name} | {cells} |", flush=True)

    def beside_peers(self) -> None:
        print(
            "\n| Case | Peer | Its ms | Ours | Speedup | Its cost over ours |\n" + "|---" * 6 + "|"
        )
        for cost in (2, 20):
            chain = Chain(1000, 10, 10, cost, cost)
            make = partial(peer.HRevolve, 1000, 10, 10, wd=cost, rd=cost)
            case = f"10 + 10 slots, disk at {cost}, n = 1,000"
            self.race(case, chain, "HRevolve", partial(cost_of, make, chain))
        chain = Chain(1000, 2, UNLIMITED, 100, 5)
        make = partial(peer.DiskRevolve, 1000, 2, wd=100, rd=5)
        case = "2 slots, unlimited disk at 100 and 5, n = 1,000"
        self.race(case, chain, "DiskRevolve", partial(cost_of, make, chain))
        chain = Chain(100_000, 20)
        self.race("20 slots, n = 1e5", chain, "pyrevolve", partial(revolve_cost, chain))

    def alone(self) -> None:
        print("\n| Case | ms | MB | Result |\n" + "|---" * 4 + "|")
        chains = {
            **{f"10 + 10 slots, disk at {c}, n = 1e4": (10**4, 10, 10, c, c) for c in (2, 20, 200)},
            **{f"{slots} slots, n = 1e6": (10**6, slots) for slots in (2, 20, 1000)},
            **{
                f"{slots} slots, unlimited disk at {c}, n = 1e6": (10**6, slots, UNLIMITED, c, c)
                for slots in (1, 10, 100)
                for c in (2, 100, 10_000)
            },
            "10 slots with tapes, n = 1e4": (10**4, 10, 0, 0, 0, True),
            "200 slots with tapes, n = 20,000": (20_000, 200, 0, 0, 0, True),
            **{
                f"10 + 30 slots, disk at {c}, n = 1e5": (10**5, 10, 30, c, c)
                for c in (0.5, 2, 20, 200, 10_000)
            },
        }
        cases = {case: self.ours("unfold_chain", Chain(*chain)) for case, chain in chains.items()}
        cases["The game, n = 2,000, 11 red"] = self.ours("plan_game", 2000, 11)
        cases["The game's heuristic, n = 1e9, 11 red"] = self.ours("plan_long_game", 10**9, 11)
        cases["100 layers of random sizes"] = self.ours("plan_layers", 100, 0)
        cases["100 layers of rising sizes"] = self.ours("plan_layers", 100, 1)
        for case, work in cases.items():
            megabytes = peak_megabytes(work)
            took, result = sorted(timed(work) for _ in range(self.rounds))[self.rounds // 2]
            print(f"| {case} | {took:,.1f} | {megabytes:.1f} | {result:,.0f} |", flush=True)

    def long_chains(self) -> None:
        """Planning alone, for random slots and costs. RAM is free, and holds tapes in half."""
        draw = random.Random(1)

        def between(least: float, most: float) -> float:
            value = math.exp(draw.uniform(math.log(least), math.log(most)))
            return round(value) if draw.random() < 0.5 else value

        print("\n| 2,000 chains | Median ms | Most ms | Proved optimal | Largest gap |")
        print("|---" * 5 + "|")
        for steps in (10**5, 10**6):
            results = []
            for trial in range(2000):
                slots = (int(between(1, 5000)) for _ in range(2))
                costs = (between(0.1, 1e5) for _ in range(2))
                chain = Chain(steps, *slots, *costs, trial % 2 == 0)
                results.append(timed(self.ours("chain_gap", chain)))
            times, gaps = zip(*results, strict=True)
            cells = f"{statistics.median(times):.3f} | {max(times):.1f} | {gaps.count(0):,}"
            print(f"| n = {steps:,} | {cells} | {max(gaps):.1e} |", flush=True)

    def executor(self) -> None:
        print()
        for chain in (Chain(10**6, 20), Chain(10**6, 10, UNLIMITED, 2, 2)):
            runs = sorted(timed(self.ours("run_chain", chain)) for _ in range(self.rounds))
            took, actions = runs[self.rounds // 2]
            print(f"Executor, {chain.ram} slots: {1e6 * took / actions:.1f} ns an action")


def main() -> None:
    parts = ("beside_peers", "alone", "long_chains", "executor")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the shared library built from pebbling_exports.cpp")
    parser.add_argument("--rounds", type=int, default=5, help="for each figure")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()

    comparison = Comparison(arguments.library, arguments.rounds)
    print(", ".join(f"{name} {version(name)}" for name in ("checkpoint-schedules", "pyrevolve")))
    for part in arguments.parts:
        getattr(comparison, part)()


if __name__ == "__main__":
    main()
