"""memwall's vector index and its peers, behind one interface.

Each turns a setting into a search of the best `TOP`, with as little Python as it allows for a call.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import faiss
import hnswlib  # type: ignore[import-not-found,import-untyped,unused-ignore]
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
Search = Callable[[], Ids]

TOP = 10
METRICS = ("l2", "cosine", "ip")  # In the order of memwall's enumeration.


@dataclass
class Task:
    """For the cosine, both are already of unit length, as faiss needs."""

    vectors: Floats
    queries: Floats
    metric: str

    def faiss_metric(self) -> int:
        return int(faiss.METRIC_L2 if self.metric == "l2" else faiss.METRIC_INNER_PRODUCT)


def in_calls(calls: list[Callable[[], object]], ids: Ids) -> Search:
    def search() -> Ids:
        for call in calls:
            call()
        return ids

    return search


class Memwall:
    def __init__(self, library: ctypes.CDLL, task: Task, keeps_vectors: bool = True) -> None:
        size, pointer = ctypes.c_size_t, ctypes.c_void_p
        library.build_index.argtypes = (pointer, size, size, ctypes.c_uint8, ctypes.c_bool)
        library.build_index.restype = pointer
        library.index_bytes.restype = ctypes.c_uint64
        library.search_index.argtypes = (pointer, pointer, size, size, ctypes.c_double, pointer)
        self.library, self.queries = library, task.queries
        metric = METRICS.index(task.metric)
        made = library.build_index(
            task.vectors.ctypes.data, *task.vectors.shape, metric, keeps_vectors
        )
        self.index = pointer(made)

    def __del__(self) -> None:
        self.library.free_index(self.index)

    def size_in_bytes(self) -> int:
        return int(self.library.index_bytes(self.index))

    def search(self, recall: float, batch: int) -> Search:
        ids = np.empty((len(self.queries), TOP), np.int64)
        call = partial(self.library.search_index, self.index)
        calls: list[Callable[[], object]] = [
            partial(call, self.queries[at:].ctypes.data, batch, TOP, recall, ids[at:].ctypes.data)
            for at in range(0, len(ids), batch)
        ]
        return in_calls(calls, ids)


class Faiss:
    """A setting is the lists to probe or HNSW's breadth, and how many times `TOP` are refined."""

    def __init__(self, recipe: str, task: Task) -> None:
        self.name, self.queries = f"faiss {recipe}", task.queries
        self.index: Any = faiss.index_factory(task.vectors.shape[1], recipe, task.faiss_metric())
        self.lists = faiss.try_extract_index_ivf(self.index)
        self.refinements = (2, 3, 4, 8, 16, 32) if self.lists else (1,)
        self.widest = self.lists.nlist if self.lists else 1024
        if self.lists:  # With 40 points for each list, which is the fewest that faiss asks for.
            drawn = np.random.default_rng(0).permutation(len(task.vectors))[: 40 * self.widest]
            self.index.train(task.vectors[drawn])
        self.index.add(task.vectors)

    def search(self, breadth: int, refinement: int, batch: int) -> Search:
        ids = np.empty((len(self.queries), TOP), np.int64)
        scores = np.empty(ids.shape, np.float32)

        def configure() -> object:
            if self.lists:
                self.lists.nprobe, self.index.k_factor = breadth, refinement
            else:
                self.index.hnsw.efSearch = breadth
            return scores  # This keeps them alive.

        def call(at: int) -> Callable[[], object]:
            queries, to_scores, to_ids = (
                faiss.swig_ptr(a[at:]) for a in (self.queries, scores, ids)
            )
            return partial(self.index.search_c, batch, queries, TOP, to_scores, to_ids)

        return in_calls([configure, *map(call, range(0, len(ids), batch))], ids)


class Hnswlib:
    name = "hnswlib"
    refinements = (1,)
    widest = 1024

    def __init__(self, task: Task) -> None:
        self.queries = task.queries
        self.index = hnswlib.Index("l2" if task.metric == "l2" else "ip", task.vectors.shape[1])
        self.index.init_index(len(task.vectors), M=16, ef_construction=100)
        self.index.set_num_threads(1)
        self.index.add_items(task.vectors)

    def search(self, breadth: int, _refinement: int, batch: int) -> Search:
        parts = [self.queries[at : at + batch] for at in range(0, len(self.queries), batch)]

        def search() -> Ids:
            self.index.set_ef(breadth)
            return np.concatenate(
                [self.index.knn_query(part, TOP)[0] for part in parts],
                dtype=np.int64,
                casting="unsafe",
            )

        return search


Peer = Faiss | Hnswlib


def peers_for(task: Task, kinds: list[str]) -> list[Callable[[], Peer]]:
    count, dimensions = task.vectors.shape
    lists = 2 ** round(np.log2(count) / 2)
    makers: dict[str, list[Callable[[], Peer]]] = {
        "pq": [
            partial(Faiss, f"IVF{each},PQ{dimensions // 2}x4fs,RFlat", task)
            for each in (lists, 2 * lists)
        ],
        "rabitq": [partial(Faiss, f"RR,IVF{lists},RaBitQfs,RFlat", task)],
        "hnsw": [partial(Faiss, "HNSW16", task)],
        "hnswlib": [partial(Hnswlib, task)],
    }
    return [make for kind in kinds for make in makers[kind]]
