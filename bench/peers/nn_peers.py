"""The peers of memwall's networks, each on one thread. Their settings come from validation."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import fasttext  # type: ignore[import-not-found]
import numpy as np
import omikuji  # type: ignore[import-not-found]
import scipy.sparse  # type: ignore[import-untyped]
import torch  # type: ignore[import-not-found]
from napkinxc.models import PLT  # type: ignore[import-not-found]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
from sklearn.preprocessing import StandardScaler  # type: ignore[import-untyped]

TOP = 5


@dataclass
class Outcome:
    p_at_1: float
    train_seconds: float
    predict_seconds: float


class Samples:
    """A file with a header, and sorted ids."""

    def __init__(self, path: Path) -> None:
        header, *lines = path.read_text().splitlines()
        _, self.features, self.labels = map(int, header.split())
        rows = [line.split() for line in lines]
        self.truth = [[int(label) for label in row[0].split(",")] for row in rows]
        self.pairs = [
            [(int(at), float(value)) for at, value in (word.split(":") for word in row[1:])]
            for row in rows
        ]
        ids, values = zip(*(pair for row in self.pairs for pair in row), strict=True)
        starts = np.cumsum([0, *map(len, self.pairs)])
        self.matrix = scipy.sparse.csr_matrix(
            (values, ids, starts), shape=(len(rows), self.features), dtype=np.float32
        )

    def p_at_1(self, guesses: Iterable[int]) -> float:
        hits = sum(guess in truth for guess, truth in zip(guesses, self.truth, strict=True))
        return hits / len(self.truth)

    def words(self) -> list[str]:
        return [" ".join(f"w{at}" for at, _ in row) for row in self.pairs]


def dense_pytorch(train_file: Path, test_file: Path, epochs: int, rate: float) -> list[Outcome]:
    """128 hidden units, ReLU, a full softmax and Adam. An outcome for each half epoch."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    train, test = Samples(train_file), Samples(test_file)
    embed = torch.nn.EmbeddingBag(train.features, 128, mode="sum", include_last_offset=True)
    torch.nn.init.normal_(embed.weight, std=0.01)
    bias = torch.nn.Parameter(torch.zeros(128))
    output = torch.nn.Linear(128, train.labels)
    adam = torch.optim.Adam([embed.weight, bias, *output.parameters()], lr=rate, fused=True)

    def logits(rows: scipy.sparse.csr_matrix) -> torch.Tensor:
        parts = map(torch.from_numpy, (rows.indices, rows.indptr, rows.data))
        return output(torch.relu(embed(*parts) + bias))

    def step(rows: Sequence[int]) -> None:
        labels = [train.truth[row] for row in rows]
        samples = [at for at, own in enumerate(labels) for _ in own]
        shares = torch.tensor([1 / len(labels[at]) for at in samples])
        logs = torch.log_softmax(logits(train.matrix[rows]), dim=1)
        adam.zero_grad()
        (-(logs[samples, sum(labels, [])] @ shares) / len(rows)).backward()  # noqa: RUF017
        adam.step()

    outcomes: list[Outcome] = []
    trained = 0.0
    for epoch in range(epochs):
        for half in np.array_split(np.random.default_rng(epoch).permutation(len(train.truth)), 2):
            start = time.perf_counter()
            for first in range(0, len(half), 256):
                step(half[first : first + 256].tolist())
            middle = time.perf_counter()
            trained += middle - start
            with torch.no_grad():
                blocks = (test.matrix[at : at + 128] for at in range(0, len(test.truth), 128))
                best = torch.cat([logits(rows).topk(TOP).indices[:, 0] for rows in blocks])
            outcomes.append(
                Outcome(test.p_at_1(best.tolist()), trained, time.perf_counter() - middle)
            )
    return outcomes


def fasttext_tree(train_file: Path, test_file: Path, epochs: int, rate: float) -> Outcome:
    """With a hierarchical softmax. Call it in a new process: it reads memory that it never set."""
    train, test = Samples(train_file), Samples(test_file)
    text = train_file.with_suffix(".fasttext")
    names = (" ".join(f"__label__{label}" for label in own) for own in train.truth)
    text.write_text("".join(f"{a} {b}\n" for a, b in zip(names, train.words(), strict=True)))
    lines = test.words()
    start = time.perf_counter()
    model = fasttext.train_supervised(
        str(text), dim=128, loss="hs", epoch=epochs, lr=rate, thread=1, verbose=0
    )
    middle = time.perf_counter()
    best, _ = model.predict(lines, k=TOP)
    end = time.perf_counter()
    guesses = (int(row[0].removeprefix("__label__")) for row in best)
    return Outcome(test.p_at_1(guesses), middle - start, end - middle)


def napkinxc_tree(train_file: Path, test_file: Path) -> Outcome:
    """A probabilistic label tree, with its defaults. Loading it is not timed."""
    train, test = Samples(train_file), Samples(test_file)
    model = PLT(str(train_file.with_suffix(".napkinxc")), threads=1, seed=1)
    start = time.perf_counter()
    model.fit(train.matrix, train.truth)
    trained = time.perf_counter() - start
    model.load()
    start = time.perf_counter()
    best = model.predict(test.matrix, top_k=TOP)
    return Outcome(test.p_at_1(row[0] for row in best), trained, time.perf_counter() - start)


def omikuji_trees(train_file: Path, test_file: Path) -> Outcome:
    """Its defaults, which are Parabel's three trees. It takes only a file, and predicts by rows."""
    for output in (1, 2):  # It has no way to silence its progress bars.
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    test = Samples(test_file)
    start = time.perf_counter()
    model = omikuji.Model.train_on_data(str(train_file), n_threads=1)
    trained = time.perf_counter() - start
    model.densify_weights(n_threads=1)
    start = time.perf_counter()
    best = [model.predict(row, top_k=TOP)[0][0] for row in test.pairs]
    return Outcome(test.p_at_1(best), trained, time.perf_counter() - start)


def logistic(train_file: Path, test_file: Path) -> float:
    """P@1 on standardised columns, for one label a sample. Rare words are not centred."""
    train, test = Samples(train_file), Samples(test_file)
    is_common = (train.matrix.getnnz(axis=0) > len(train.truth) / 2) | (train.features < 1000)
    means = scipy.sparse.csr_matrix(np.where(is_common, train.matrix.mean(axis=0), 0))
    known, unknown = (part.matrix - means[[0] * len(part.truth)] for part in (train, test))
    scaler = StandardScaler(with_mean=False).fit(known)
    model = LogisticRegression(max_iter=300)
    model.fit(scaler.transform(known), [own[0] for own in train.truth])
    return test.p_at_1(model.predict(scaler.transform(unknown)))
