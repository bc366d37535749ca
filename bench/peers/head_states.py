"""GPT-2's head, and the hidden states that reach it as the model reads English text."""

import re
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

CONTEXT = 256  # Tokens that are read together.
HEAD_WIDTH = 64  # Of one head of attention, in every size of GPT-2.


def sentences(part: str, seed: int) -> str:
    """The whole sentences that WordNet quotes for one part of speech, in random order."""
    quoted = re.findall(r'"([^"\n]+)"', Path(f"/usr/share/wordnet/data.{part}").read_text())
    long = sorted({each for each in quoted if len(each.split()) >= 8})
    order = np.random.default_rng(seed).permutation(len(long))[:1000]
    return " ".join(long[at][0].upper() + long[at][1:] + "." for at in order)


def licence(name: str) -> str:
    return " ".join(Path("/usr/share/common-licenses", name).read_text().split())


def python_manual(topic: str) -> str:
    return " ".join(topics[topic].split())


class Gpt2:
    """The forward pass of a model of that family (Radford et al. 2019)."""

    def __init__(self, name: str) -> None:
        saved = load_file(hf_hub_download(name, "model.safetensors"))
        self.tensors: dict[str, Floats] = {
            key.removeprefix("transformer."): value for key, value in saved.items()
        }
        self.tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).compile()
        self.head = self.tensors["wte.weight"]
        self.blocks = sum(key.endswith("ln_1.weight") for key in self.tensors)

    def norm(self, name: str, x: Floats) -> Floats:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + np.float32(1e-5))
        scaled: Floats = x * self.tensors[f"{name}.weight"]
        return scaled + self.tensors[f"{name}.bias"]

    def linear(self, name: str, x: Floats) -> Floats:
        return x @ self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]

    def attend(self, name: str, x: Floats) -> Floats:
        parts = self.linear(f"{name}.c_attn", x).reshape(len(x), 3, -1, HEAD_WIDTH)
        queries, keys, values = parts.transpose(1, 2, 0, 3)
        scores = queries @ keys.transpose(0, 2, 1) / HEAD_WIDTH**0.5
        scores += np.triu(np.full((len(x), len(x)), -np.inf, np.float32), 1)
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = shares @ values / shares.sum(-1, keepdims=True)
        return self.linear(f"{name}.c_proj", mixed.transpose(1, 0, 2).reshape(x.shape))

    def feed_forward(self, name: str, x: Floats) -> Floats:
        x = self.linear(f"{name}.c_fc", x)
        gelu = x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))) / 2
        return self.linear(f"{name}.c_proj", gelu.astype(np.float32))

    def forward(self, tokens: list[int]) -> Floats:
        x = self.head[tokens] + self.tensors["wpe.weight"][: len(tokens)]
        for block in range(self.blocks):
            x = x + self.attend(f"h.{block}.attn", self.norm(f"h.{block}.ln_1", x))
            x = x + self.feed_forward(f"h.{block}.mlp", self.norm(f"h.{block}.ln_2", x))
        return self.norm("ln_f", x)

    def tokens(self, text: str, count: int) -> list[int]:
        tokens = list(self.tokenizer.encode(text).ids[:count])
        if len(tokens) < count:
            raise ValueError(f"a text has {len(tokens)} tokens, where {count} are needed")
        return tokens

    def states(self, text: str, count: int) -> Floats:
        """One for each of the text's first `count` tokens."""
        tokens = self.tokens(text, count)
        return np.concatenate(
            [self.forward(tokens[at : at + CONTEXT]) for at in range(0, count, CONTEXT)]
        )
