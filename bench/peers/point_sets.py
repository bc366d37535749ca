"""The points on which k-means and search are timed. Embeddings are kept in `cache`."""

import gzip
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
WORDNET = Path("/usr/share/wordnet")
MODEL = "Xenova/all-MiniLM-L6-v2"  # The ONNX export of sentence-transformers/all-MiniLM-L6-v2.


def fashion_bytes() -> NDArray[np.uint8]:
    pixels = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784).copy()


def fashion_floats() -> NDArray[np.float32]:
    """Each pixel, dithered by a uniform draw, so that the values lie on no grid."""
    pixels = fashion_bytes()
    dithered = pixels + np.random.default_rng(0).random(pixels.shape, np.float32)
    return (dithered / 256).astype(np.float32)


def blobs(count: int, dimensions: int, clusters: int) -> NDArray[np.float32]:
    """They overlap, so that a fit does not converge early."""
    random = np.random.default_rng(dimensions)
    centres = random.normal(0, 1.5 / np.sqrt(dimensions), (clusters, dimensions))
    noise = random.normal(size=(count, dimensions))
    points: NDArray[np.float32] = (centres[random.integers(clusters, size=count)] + noise).astype(
        np.float32
    )
    return points


def curved_sheet(count: int) -> NDArray[np.float32]:
    """128 dimensions: a random network's image of 16 normal ones, and a little noise."""
    random = np.random.default_rng(0)
    points = random.standard_normal((count, 16), np.float32)
    for _ in range(2):
        weights = random.standard_normal((points.shape[1], 128), np.float32)
        points = np.maximum(points @ weights / np.float32(np.sqrt(len(weights))), 0)
    points += random.standard_normal(points.shape, np.float32) / 32
    return points


def token_embeddings() -> NDArray[np.float32]:
    """GPT-2's, for its 50,257 tokens."""
    weights = load_file(hf_hub_download("openai-community/gpt2", "model.safetensors"))
    return np.asarray(weights["wte.weight"], np.float32)


def definitions(count: int) -> list[str]:
    """A random sample of WordNet's glosses, without their quoted examples."""
    lines = [
        line
        for part in ("noun", "verb", "adj", "adv")
        for line in (WORDNET / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")
    ]
    chosen = np.random.default_rng(0).choice(len(lines), count, replace=False)
    return [lines[at].split("|", 1)[1].split('; "')[0].strip() for at in chosen]


def embed(texts: list[str]) -> NDArray[np.float32]:
    """Mean-pooled and of unit length. Texts of one length go together, so none is padded."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokens = [encoding.ids for encoding in tokenizer.compile().encode_batch(texts)]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, len(alike) // 64 + 1):
            ids = np.array([tokens[row] for row in rows], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def embeddings(cache: Path, count: int = 50_000) -> NDArray[np.float32]:
    saved = cache / f"wordnet_embeddings_{count}.npy"
    if not saved.exists():
        np.save(saved, embed(definitions(count)))
    points: NDArray[np.float32] = np.load(saved)
    return points
