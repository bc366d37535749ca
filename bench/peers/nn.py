"""Times the xmc program beside label trees, PyTorch and logistic regression, and against itself."""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import nn_peers as peers
import nn_sets

Result = TypeVar("Result")
SETS = ("wn_up", "wn_all")
HELD_OUT = 10_000
TORCH_RATE = 0.01
FASTTEXT = (10, 0.5)  # Epochs, and the learning rate.

SPLITS = 5

RETRIEVED = "--no-rerank --retrieved 8"
# The first has the defaults, and the others train for as long.
ABLATION = {
    "Scorers, with negatives from the tables: the defaults": "",
    "Scorers, with negatives drawn by frequency": "--mined-by draws",
    "The same, 30 for a sample": "--mined-by draws --mined 30",
    "The same, 10, and 256 wide": "--mined-by draws --hidden 256",
    "Centroids alone": "--mined 0",
    "No scorers": "--no-rerank",
    "No scorers, 512 negatives by frequency": "--no-rerank --frequent 512",
    "No scorers, 8 more negatives from learned buckets": RETRIEVED,
    "No scorers, 8 more from SimHash": f"{RETRIEVED} --candidates 32 --retrieval-probes 1 "
    "--hasher simhash",
}
DEPTHS = (
    "",
    "--retrieved 2",
    "--hidden 256,256,256",
    "--hidden 128,1024,128 --lsh",
    "--optimiser sgd",
)


def apart(work: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def write_generated(path: Path, labels: int, samples: int) -> None:
    """Three labels a sample, with Zipf's frequencies, and four of each label's own words."""
    features = 50_000
    random = np.random.default_rng(0)
    chances = 1 / np.arange(10, labels + 10)
    ids = random.permutation(labels)[random.choice(labels, (samples, 3), p=chances / chances.sum())]
    words = random.integers(features, size=(labels, 4))[ids].reshape(samples, -1)
    lines = (
        ",".join(map(str, own)) + "".join(f" {word}:1" for word in text)
        for own, text in zip(ids.tolist(), words.tolist(), strict=True)
    )
    path.write_text(f"{samples} {features} {labels}\n" + "\n".join(lines) + "\n")


class Comparison:
    def __init__(self, programs: Path, folder: Path, rounds: int) -> None:
        self.xmc = programs / "xmc"
        self.folder = folder
        self.rounds = rounds
        subprocess.run([programs / "wordnet_sets", folder], check=True, capture_output=True)
        for name in SETS:
            header, *lines = self.file(name, "train").read_text().splitlines(keepends=True)
            for part, some in (("fit", lines[:-HELD_OUT]), ("held", lines[-HELD_OUT:])):
                sizes = header.split(" ", 1)[1]
                self.file(name, part).write_text(f"{len(some)} {sizes}" + "".join(some))

    def file(self, name: str, part: str) -> Path:
        return self.folder / f"{name}_{part}.txt"

    def ours(self, command: str, file: Path, flags: str = "", *more: object) -> dict[str, Any]:
        words = [self.xmc, command, file, "--json", *flags.split(), *more]
        figures: dict[str, Any] = json.loads(subprocess.check_output(list(map(str, words))))
        return figures

    def tested(self, name: str, flags: str = "") -> dict[str, Any]:
        return self.ours(
            "train", self.file(name, "train"), flags, "--test", self.file(name, "test")
        )

    def validated(self, name: str, flags: str) -> dict[str, Any]:
        return self.ours("train", self.file(name, "fit"), flags, "--test", self.file(name, "held"))

    def pytorch(self) -> None:
        heading("wn_up, 128, ReLU, Adam", "Epochs", "P@1", "Training, s")

        def show_ours() -> None:
            for epochs in (1, 2, 3, 4):
                got = self.tested(
                    "wn_up", f"--relu --optimiser adam --held-out 0 --epochs {epochs}"
                )
                row("memwall", f"{epochs}", f"{got['p_at_1']:.1%}", f"{got['train_seconds']:.2f}")

        show_ours()
        files = self.file("wn_up", "train"), self.file("wn_up", "test")
        for half, got in enumerate(apart(peers.dense_pytorch, *files, 3, TORCH_RATE), start=1):
            row("PyTorch", f"{half / 2}", f"{got.p_at_1:.1%}", f"{got.train_seconds:.1f}")
        show_ours()

    def trees(self) -> None:
        heading("Set", "Tool", "P@1", "Training, s", "Prediction, µs a sample")
        for name in SETS:
            files = self.file(name, "train"), self.file(name, "test")
            samples = len(files[1].read_text().splitlines()) - 1
            ours: dict[str, list[dict[str, Any]]] = {"": [], "--exact": []}
            outcomes: dict[str, peers.Outcome] = {}
            for tool, work, settings in (
                ("fastText", peers.fasttext_tree, FASTTEXT),
                ("napkinXC", peers.napkinxc_tree, ()),
                ("Omikuji", peers.omikuji_trees, ()),
            ):
                outcomes[tool] = apart(work, *files, *settings)
                for flags, runs in ours.items():
                    runs.append(self.tested(name, flags))
            for flags, runs in ours.items():
                outcomes[f"memwall {flags}"] = peers.Outcome(
                    runs[0]["p_at_1"],
                    statistics.median(r["train_seconds"] + r.get("index_seconds", 0) for r in runs),
                    statistics.median(r["predict_seconds"] for r in runs),
                )
            for tool, got in outcomes.items():
                each = 1e6 * got.predict_seconds / samples
                row(name, tool, f"{got.p_at_1:.1%}", f"{got.train_seconds:.1f}", f"{each:.0f}")

    def ablation(self) -> None:
        heading("Set", "Method", "Held-out P@1", "Training, s", "Epochs")
        for name in SETS:
            budget = self.validated(name, "")["train_seconds"]
            for case, flags in ABLATION.items():
                limit = ""
                if flags:  # The limit is on the epochs, so it leaves the time for what follows.
                    after = self.validated(name, f"{flags} --seconds 0.3")["train_seconds"] - 0.3
                    limit = f"--epochs 100 --seconds {max(budget - after, 0.3)}"
                runs = [
                    self.validated(name, f"{flags} {limit} --exact --seed {seed}")
                    for seed in (1, 2)
                ]
                precision, seconds, epochs = (
                    statistics.mean(got[key] for got in runs)
                    for key in ("p_at_1", "train_seconds", "epochs")
                )
                row(name, case, f"{precision:.1%}", f"{seconds:.1f}", f"{epochs:.1f}")

    def unscaled(self) -> None:
        heading("Mean test P@1", "memwall", "Logistic regression", "Omikuji", "Our worst lead")
        files = self.file("split", "train"), self.file("split", "test")
        for name, rows, classes in nn_sets.unscaled_sets():
            scores = []
            for seed in range(SPLITS):
                order = np.random.default_rng(seed).permutation(len(classes))
                for file, some in zip(files, np.split(order, [len(order) * 3 // 4]), strict=True):
                    nn_sets.write_set(file, rows[some], classes[some], classes.max() + 1)
                trees = apart(peers.omikuji_trees, *files).p_at_1
                scores.append((self.tested("split")["p_at_1"], peers.logistic(*files), trees))
            lead = min(ours - max(others) for ours, *others in scores)
            row(name, *(f"{100 * figure:.1f}" for figure in (*np.mean(scores, axis=0), lead)))

    def depth(self) -> None:
        heading("Fashion-MNIST", "Test P@1", "Training, s")
        for part, source in (("train", "train"), ("test", "t10k")):
            nn_sets.write_set(self.file("fashion", part), *nn_sets.fashion(source), 10)
        for flags in DEPTHS:
            got = self.tested("fashion", flags)
            row(flags or "The defaults", f"{got['p_at_1']:.1%}", f"{got['train_seconds']:.1f}")

    def ratios(self, case: str, over: tuple[Path, str], under: tuple[Path, str]) -> None:
        times = [
            [self.ours("train", *run)["train_seconds"] for run in (over, under)]
            for _ in range(self.rounds)
        ]
        found = sorted(first / second for first, second in times)
        seconds = (f"{statistics.median(column):.2f}" for column in zip(*times, strict=True))
        spread = f"{statistics.median(found):.2f} ({found[0]:.2f} to {found[-1]:.2f})"
        row(case, " and ".join(seconds), spread)

    def scaling(self) -> None:
        heading("Case", "Training, s", "Ratio")
        few, many = self.file("few", "labels"), self.file("many", "labels")
        write_generated(few, 34_000, 200_000)
        write_generated(many, 1_000_000, 200_000)
        self.ratios("1,000,000 labels over 34,000", (many, "--epochs 2"), (few, "--epochs 2"))
        for name, flags in (("wn_up", ""), ("wn_all", ""), ("wn_up", "--hogwild")):
            train = self.file(name, "train")
            self.ratios(
                f"{name}, one thread over two {flags}", (train, ""), (train, f"--threads 2 {flags}")
            )

    def peak_bytes(self, train: Path, *flags: str) -> tuple[int, int]:
        """Of the process, and of the model. GNU time starts it, so as not to count this process."""
        words = ["time", "-f%M", str(self.xmc), "train", str(train), "--json", *flags]
        done = subprocess.run(words, check=True, capture_output=True)
        return 1024 * int(done.stderr), json.loads(done.stdout)["model_bytes"]

    def memory(self) -> None:
        heading(
            "Set", "Model, MB", "Peak, MB", "Less the samples and an idle process", "Over the model"
        )
        tiny = self.file("tiny", "train")
        tiny.write_text("0 0:1\n")
        idle, _ = self.peak_bytes(tiny, "--tables")
        write_generated(self.file("million", "train"), 1_000_000, 200_000)
        for name in (*SETS, "million"):
            text = self.file(name, "train").read_text()
            samples = 8 * text.count(":") + 4 * text.count(",") + 20 * text.count("\n")
            for flags in ((), ("--no-rerank",)):
                peak, model = self.peak_bytes(self.file(name, "train"), *flags)
                own = peak - samples - idle
                sizes = (f"{size / 1e6:.1f}" for size in (model, peak, own))
                row(" ".join((name, *flags)), *sizes, f"{own / model - 1:.0%}")


def main() -> None:
    parts = ("pytorch", "trees", "ablation", "unscaled", "depth", "scaling", "memory")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds xmc and wordnet_sets")
    parser.add_argument("--rounds", type=int, default=7, help="for each ratio")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()

    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(arguments.programs, Path(folder), arguments.rounds)
        for part in arguments.parts:
            getattr(comparison, part)()


if __name__ == "__main__":
    main()
