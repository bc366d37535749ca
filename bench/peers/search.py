"""Times memwall's vector index beside faiss and hnswlib, and plots recall against speed.

Each peer gets the least effort that reaches a recall on the very queries that are timed. memwall is
only asked for that recall. The fastest peer of each cell then runs in alternation with it.
"""

import argparse
import ctypes
import statistics
import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import faiss
import numpy as np
from matplotlib import pyplot  # type: ignore[import-not-found,unused-ignore]
from matplotlib.axes import Axes  # type: ignore[import-not-found,unused-ignore]
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

import point_sets
from search_peers import TOP, Floats, Ids, Memwall, Peer, Search, Task, peers_for

Result = TypeVar("Result")

CACHE = Path(__file__).resolve().parents[2] / "build"
QUERIES = 1000
RECALLS = (0.90, 0.95, 0.99)
SETS: dict[str, tuple[str, str, Callable[[], Floats]]] = {
    "fashion": ("Fashion-MNIST", "l2", lambda: point_sets.fashion_bytes().astype(np.float32)),
    "cosine": ("GPT-2, cosine", "cosine", point_sets.token_embeddings),
    "product": ("GPT-2, inner product", "ip", point_sets.token_embeddings),
    "wordnet": ("WordNet", "cosine", partial(point_sets.embeddings, CACHE, 117_659)),
    "million": ("A million", "l2", partial(point_sets.curved_sheet, 1_000_000 + QUERIES)),
}


def task_of(points: Floats, metric: str) -> Task:
    """The queries are drawn from the points, and left out of them."""
    if metric == "cosine":
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
    order = np.random.default_rng(1).permutation(len(points))
    return Task(points[np.sort(order[QUERIES:])], points[order[:QUERIES]], metric)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@dataclass
class Entry:
    """A peer, at the setting that is its fastest for one recall and one size of batch."""

    name: str
    search: Search
    seconds: float
    recall: float
    build: Callable[[], Peer]


class Contest:
    def __init__(self, library: ctypes.CDLL, task: Task, kinds: list[str]) -> None:
        self.task, self.library = task, library
        self.truth = faiss.knn(task.queries, task.vectors, TOP, task.faiss_metric())[1]
        self.ours = Memwall(library, task)
        self.entries: dict[tuple[float, int], list[Entry]] = {}
        for build in peers_for(task, kinds):
            seconds, peer = timed(build)
            print(f"<!-- {peer.name} was built in {seconds:.1f} s -->", flush=True)
            self.tune(peer, build)

    def recall_of(self, ids: Ids) -> float:
        return float((ids[:, :, None] == self.truth[:, None, :]).any(axis=1).mean())

    def tune(self, peer: Peer, build: Callable[[], Peer]) -> None:
        breadths = sorted({round(each) for each in np.geomspace(1, peer.widest, 64)})
        reached: dict[tuple[int, int], float] = {}

        def recall_at(refinement: int, breadth: int) -> float:
            if (breadth, refinement) not in reached:
                found = peer.search(breadth, refinement, QUERIES)()
                reached[breadth, refinement] = self.recall_of(found)
            return reached[breadth, refinement]

        for recall in RECALLS:
            settings = [
                (breadths[at], refinement)
                for refinement in peer.refinements
                if (at := bisect_left(breadths, recall, key=partial(recall_at, refinement)))
                < len(breadths)
            ]
            for batch in (1, QUERIES) if settings else ():
                times = {each: timed(peer.search(*each, batch))[0] for each in settings}
                best = min(times, key=lambda each: times[each])
                entry = Entry(
                    peer.name, peer.search(*best, batch), times[best], reached[best], build
                )
                self.entries.setdefault((recall, batch), []).append(entry)

    def fastest(self, recall: float, batch: int) -> Entry:
        return min(self.entries[recall, batch], key=lambda entry: entry.seconds)

    def race(self, recall: float, batch: int) -> str:
        """Cells for the peer, thousands of queries a second, and the median of the ratios."""
        peer, ours = self.fastest(recall, batch), self.ours.search(recall, batch)
        pairs = [(timed(peer.search)[0], timed(ours)[0]) for _ in range(9)]
        theirs, own = (
            QUERIES / 1000 / statistics.median(times) for times in zip(*pairs, strict=True)
        )
        ratio = statistics.median(other / memwall for other, memwall in pairs)
        return f"{peer.name} | {theirs:.1f} | {own:.1f} | **{ratio:.2f}**"

    def race_builds(self) -> str:
        """Against the peer that is fastest at 0.95, one query a call."""
        peer, ours = self.fastest(0.95, 1), partial(Memwall, self.library, self.task)
        pairs = [(timed(peer.build)[0], timed(ours)[0])]
        while len(pairs) < 3 and pairs[0][0] < 30:
            pairs.append((timed(peer.build)[0], timed(ours)[0]))
        theirs, own = (statistics.median(times) for times in zip(*pairs, strict=True))
        quarter = Task(self.task.vectors[::4].copy(), self.task.queries, self.task.metric)
        less = statistics.median(
            timed(partial(Memwall, self.library, quarter))[0] for _ in range(3)
        )
        return f"{peer.name} | {theirs:.2f} | {own:.2f} | **{theirs / own:.1f}** | {less:.2f}"

    def without_vectors(self) -> str:
        lean = Memwall(self.library, self.task, keeps_vectors=False)
        loss = max(
            self.recall_of(self.ours.search(recall, QUERIES)())
            - self.recall_of(lean.search(recall, QUERIES)())
            for recall in RECALLS
        )
        return f"{lean.size_in_bytes() / self.task.vectors.nbytes:.3f} | {loss:.3f}"

    def plot(self, axes: Axes, title: str) -> None:
        curves: dict[str, list[tuple[float, float]]] = {"memwall": []}
        for recall in RECALLS:
            runs = [timed(self.ours.search(recall, 1)) for _ in range(3)]
            curves["memwall"].append(
                (self.recall_of(runs[0][1]), statistics.median(t for t, _ in runs))
            )
            for entry in self.entries[recall, 1]:
                seconds = statistics.median(timed(entry.search)[0] for _ in range(3))
                curves.setdefault(entry.name, []).append((entry.recall, seconds))
        for name, points in curves.items():
            recalls, times = zip(*points, strict=True)
            axes.semilogy(
                recalls, QUERIES / np.array(times), "o-", label=name.removesuffix(",RFlat")
            )
        axes.set(title=title, xlabel="Recall@10", ylabel="Queries a second, one a call")
        axes.legend(fontsize=6, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def main() -> None:
    kinds = ["pq", "rabitq", "hnsw", "hnswlib"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the shared library built from search_exports.cpp")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--peers", nargs="+", choices=kinds, default=kinds)
    parser.add_argument(
        "--plot", type=Path, default=CACHE / "search.svg", help="the picture's file"
    )
    arguments = parser.parse_args()

    print(", ".join(f"{name} {version(name)}" for name in ("faiss-cpu", "hnswlib")))
    pyplot.rcParams["svg.fonttype"] = "none"
    rows = (len(arguments.sets) + 1) // 2
    figure = pyplot.figure(figsize=(9, 3.4 * rows), layout="constrained")
    builds = []
    print("\n| Data | Asked | Reached" + " | Fastest peer | Its rate | Ours | Speedup" * 2 + " |")
    print("|---" * 11 + "|")
    with threadpool_limits(1):
        for number, key in enumerate(arguments.sets):
            title, metric, points = SETS[key]
            contest = Contest(
                ctypes.CDLL(arguments.library), task_of(points(), metric), arguments.peers
            )
            for recall in RECALLS:
                reached = contest.recall_of(contest.ours.search(recall, QUERIES)())
                cells = " | ".join(contest.race(recall, batch) for batch in (1, QUERIES))
                print(f"| {title} | {recall:.2f} | {reached:.3f} | {cells} |", flush=True)
            contest.plot(figure.add_subplot(rows, 2, number + 1), title)
            builds.append(f"| {title} | {contest.race_builds()} | {contest.without_vectors()} |")
    print(
        "\n| Data | Peer | Its build, s | Ours | Speedup | On a quarter | Lean size | Recall lost |"
    )
    print("|---" * 8 + "|", *builds, sep="\n")
    figure.savefig(arguments.plot, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
