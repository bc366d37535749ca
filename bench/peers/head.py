"""Times memwall's output layer on GPT-2's head, one token a call, beside OpenBLAS's exact product.

The layer has its defaults. Its samples come from a text that is not among those it is judged on.
"""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_info, threadpool_limits  # type: ignore[import-untyped]

from head_states import Floats, Gpt2, licence, python_manual, sentences

Labels = NDArray[np.integer]
Predict = Callable[[Floats], Labels]

CACHE = Path(__file__).resolve().parents[2] / "build"
TOKENS = 1024  # Of each text.
TIMED = 96  # States, drawn evenly from all the texts.
TEXTS = {
    "samples": partial(sentences, "verb", 0),
    "sentences": partial(sentences, "noun", 0),
    "licence": partial(licence, "GPL-3"),
    "manual": partial(python_manual, "execmodel"),
}


def load_arrays(model: str) -> dict[str, Floats]:
    """The weights, and the states of each text. They are kept as files for the example program."""
    folder = CACHE / "head" / model.rpartition("/")[2]
    paths = {name: folder / f"{name}.npy" for name in ("weights", *TEXTS)}
    if not all(path.exists() for path in paths.values()):
        folder.mkdir(parents=True, exist_ok=True)
        network = Gpt2(model)
        np.save(paths["weights"], network.head)
        for name, text in TEXTS.items():
            np.save(paths[name], network.states(text(), TOKENS))
    return {name: np.load(path) for name, path in paths.items()}


class Layer:
    def __init__(self, library: ctypes.CDLL, weights: Floats, samples: Floats) -> None:
        self.library = library
        library.build_layer.restype = ctypes.c_void_p
        shape = map(ctypes.c_size_t, weights.shape)
        self.handle = ctypes.c_void_p(
            library.build_layer(
                weights.ctypes, *shape, samples.ctypes, ctypes.c_size_t(len(samples))
            )
        )

    def __del__(self) -> None:
        self.library.free_layer(self.handle)

    def predict(self, top: int, state: Floats) -> Labels:
        labels = np.empty(top, np.uint32)
        self.library.predict_one(self.handle, state.ctypes, ctypes.c_size_t(top), labels.ctypes)
        return labels


def exact_top(weights: Floats, logits: Floats, top: int, state: Floats) -> Labels:
    """NumPy hands this product to sgemv, in whichever order the weights lie."""
    np.matmul(weights, state, out=logits)
    return np.array([logits.argmax()]) if top == 1 else np.argpartition(logits, -top)[-top:]


def seconds_each(predict: Predict, states: Floats) -> float:
    start = time.perf_counter()
    for state in states:
        predict(state)
    return (time.perf_counter() - start) / len(states)


def race(peer: Predict, ours: Predict, states: Floats, turn: int) -> list[float]:
    """Milliseconds a token for each, and the median of the ratios. A turn is so many tokens."""
    turns = states.reshape(-1, turn, states.shape[1])
    pairs = [(seconds_each(peer, some), seconds_each(ours, some)) for some in turns]
    means = [1e3 * statistics.mean(times) for times in zip(*pairs, strict=True)]
    return [*means, statistics.median(other / own for other, own in pairs)]


def agreement(ours: Predict, states: Floats, truth: Labels) -> float:
    found = np.array([ours(state) for state in states])
    return float((found[:, :, None] == truth[:, None, :]).any(axis=1).mean())


def true_top(weights: Floats, states: Floats, top: int) -> Labels:
    """Best first."""
    logits = states @ weights.T
    best = np.argpartition(logits, -top)[:, -top:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(logits, best, 1)), 1)


def compare(library: ctypes.CDLL, arrays: dict[str, Floats]) -> None:
    weights, samples = arrays.pop("weights"), arrays.pop("samples")
    truths = {name: true_top(weights, states, 10) for name, states in arrays.items()}
    every = np.concatenate(list(arrays.values()))
    timed = every[len(every) // TIMED // 2 :: len(every) // TIMED].copy()
    logits = np.empty(len(weights), np.float32)
    fastest = min(
        (weights.copy(order="C"), weights.copy(order="F")),
        key=lambda laid: min(
            seconds_each(partial(exact_top, laid, logits, 1), timed[:8]) for _ in range(3)
        ),
    )
    print(f"\n| Samples | Top | Agreement, %: {' | '.join(arrays)} | OpenBLAS, ms ", end="")
    print("| Ours, cold | Speedup | Ours, warm | Speedup | Our build, s |")
    print("|---" * (8 + len(arrays)) + "|")
    for count in (len(samples), 0):
        start = time.perf_counter()
        layer = Layer(library, weights, samples[:count])
        build = time.perf_counter() - start
        for top in (1, 10):
            peer, ours = partial(exact_top, fastest, logits, top), partial(layer.predict, top)
            shares = [agreement(ours, arrays[name], truths[name][:, :top]) for name in arrays]
            cold, warm = race(peer, ours, timed, 1), race(peer, ours, timed, 16)
            cells = [f"{count:,}", str(top), *(f"{100 * share:.1f}" for share in shares)]
            cells += [f"{cold[0]:.1f}", f"{cold[1]:.2f}", f"**{cold[2]:.0f}**"]
            cells += [f"{warm[1]:.2f}", f"{warm[2]:.0f}", f"{build:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the shared library built from head_exports.cpp")
    parser.add_argument("--model", default="openai-community/gpt2", help="or distilbert/distilgpt2")
    arguments = parser.parse_args()
    for blas in threadpool_info():
        print(blas["internal_api"], blas["version"], blas.get("architecture", ""))
    with threadpool_limits(1):
        compare(ctypes.CDLL(arguments.library), load_arrays(arguments.model))


if __name__ == "__main__":
    main()
