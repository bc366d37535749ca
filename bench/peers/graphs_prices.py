"""The cost and the peak of a sequence of operations, ours or a peer's, given as a graph."""

from itertools import accumulate
from typing import Any


def whole_cost(graph: dict[str, Any]) -> int:
    return sum(node["cost"] for node in graph["nodes"])


def live_peak(graph: dict[str, Any]) -> int:
    """The most bytes live when each node runs once, in order, and is freed at its last use."""
    nodes, alignment = graph["nodes"], graph.get("alignment", 1)
    owners: list[int] = []  # A value that is written in place shares its memory, as a view does.
    starts, ends = {}, {}
    for number, node in enumerate(nodes):
        shares = node.get("view_of", node.get("overwrites"))
        owners.append(number if shares is None else owners[shares])
        step = node.get("output_of", number)
        if shares is None:
            starts[number] = ends[number] = step
        for read in node["inputs"]:
            ends[owners[read]] = max(ends[owners[read]], step)
        if node.get("kept"):
            ends[owners[number]] = len(nodes)
    changes = [0] * (len(nodes) + 2)
    for owner, start in starts.items():
        size = -(-nodes[owner]["bytes"] // alignment) * alignment
        changes[start] += size
        changes[ends[owner] + 1] -= size
    return max(accumulate(changes))
