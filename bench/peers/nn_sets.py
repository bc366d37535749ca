"""Sets as people bring them: unscaled tables, offset embeddings, text, and images."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse  # type: ignore[import-untyped]
from numpy.typing import NDArray
from sklearn import datasets  # type: ignore[import-untyped]
from sklearn.feature_extraction.text import CountVectorizer  # type: ignore[import-untyped]

FASHION = Path("/usr/share/datasets/fashion-mnist")
WORDNET = Path("/usr/share/wordnet")
Classes = NDArray[np.int64]


def write_set(path: Path, rows: object, classes: Classes, labels: int) -> None:
    """In the Extreme Classification Repository's format."""
    matrix = scipy.sparse.csr_matrix(rows)
    matrix.sort_indices()
    with path.open("w") as file:
        print(len(classes), matrix.shape[1], labels, file=file)
        for label, start, end in zip(classes, matrix.indptr, matrix.indptr[1:], strict=False):
            pairs = zip(
                matrix.indices[start:end].tolist(), matrix.data[start:end].tolist(), strict=True
            )
            print(label, *(f"{at}:{value:.7g}" for at, value in pairs), file=file)


def fashion(part: str) -> tuple[NDArray[np.uint8], Classes]:
    """`part` is train or t10k."""
    pixels = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
    classes = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return (
        np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784),
        np.frombuffer(classes, np.uint8, offset=8).astype(np.int64),
    )


def glosses(count: int) -> tuple[Any, Classes]:
    """The counts of the words in WordNet's definitions, and the topics of those."""
    lines = [
        line
        for part in ("noun", "verb", "adj", "adv")
        for line in (WORDNET / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")
    ]
    some = [lines[at] for at in np.random.default_rng(7).choice(len(lines), count, replace=False)]
    words = CountVectorizer().fit_transform(line.split("|", 1)[1] for line in some)
    return words, np.array([int(line.split()[1]) for line in some])


def unscaled_sets() -> Iterator[tuple[str, Any, Classes]]:
    for name in ("wine", "iris", "breast_cancer", "digits"):
        rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name.replace("_", " ").capitalize(), rows, classes
    random = np.random.default_rng(7)
    classes = random.integers(100, size=4000)
    points = random.normal(size=(100, 48))[classes] + 1.5 * random.normal(size=(4000, 48))
    yield "100 clusters, far from the origin", points + 20 * random.normal(size=48), classes
    words, topics = glosses(8000)
    yield "WordNet's topics, from counts of words", words, topics
    years = random.integers(2020, 2027, size=(len(topics), 1))
    yield "The same, beside a column of years", scipy.sparse.hstack([words, years]).tocsr(), topics
