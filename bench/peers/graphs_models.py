"""The training graphs that the benchmark of `remat` plans, traced on fake tensors."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch._subclasses import FakeTensorMode  # type: ignore[import-not-found]

import models
from recorder import Graph, Node, Recorder


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    if logits.shape[:-1] == targets.shape:
        return nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten())
    return nn.functional.cross_entropy(logits, targets)


@dataclass
class Task:
    """A model with a batch, all fake."""

    fake_mode: FakeTensorMode
    model: nn.Module
    batch: Tensor
    targets: Tensor

    def record(self, forward: Callable[[Tensor], Tensor] | None = None) -> Graph:
        with self.fake_mode, Recorder(self.fake_mode) as recorder:
            loss = cross_entropy((forward or self.model)(self.batch), self.targets)
            recorder.is_forward = False
            for result in (loss, *torch.autograd.grad(loss, list(self.model.parameters()))):
                recorder.keep(result)
        graph: Graph = recorder.graph()
        return graph


def task(
    make: Callable[[], nn.Module], batch: tuple[int, ...], targets: tuple[int, ...] | None = None
) -> Task:
    """Without `targets`, the batch is of tokens."""
    with FakeTensorMode() as fake_mode:
        inputs = torch.empty(batch, dtype=torch.float if targets else torch.long)
        return Task(fake_mode, make(), inputs, torch.empty(targets or batch, dtype=torch.long))


LARGE: dict[str, Callable[[], Task]] = {
    "gpt2": lambda: task(models.gpt2, (8, 1024)),
    "unet": lambda: task(models.unet, (8, 3, 256, 256), (8, 256, 256)),
    "resnet50": lambda: task(models.resnet, (64, 3, 224, 224), (64,)),
}
# Each has about 10,000 operations, and more nodes with its views and further outputs.
DEEP: dict[str, Callable[[], Task]] = {
    "gpt-256-layers": lambda: task(lambda: models.gpt2(layers=256), (4, 1024)),
    "resnet-1250": lambda: task(lambda: models.resnet((60, 90, 206, 60)), (16, 3, 224, 224), (16,)),
}


def plain(graph: Graph) -> Graph:
    """With five keys: views and further outputs join their owners, and nothing is in place."""
    nodes: list[Node] = []
    places: list[int] = []
    for node in graph["nodes"]:
        owner = node.get("view_of", node.get("output_of"))
        places.append(len(nodes) if owner is None else places[owner])
        if owner is None:
            inputs = sorted({places[each] for each in node["inputs"]})
            keys = {key: node[key] for key in ("name", "cost", "bytes", "recomputable")}
            nodes.append(keys | {"inputs": inputs})
        else:
            nodes[places[owner]]["bytes"] += node["bytes"]
    return {"nodes": nodes}


def mlp(*widths: int) -> nn.Module:
    return nn.Sequential(*(f for pair in pairwise(widths) for f in (nn.Linear(*pair), nn.GELU())))


def conv(before: int, after: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, 3, padding=1, bias=False), nn.ReLU())


def cnn() -> nn.Module:
    stages = [(conv(a, b), conv(b, b), nn.MaxPool2d(2)) for a, b in ((3, 32), (32, 64), (64, 128))]
    return nn.Sequential(*sum(stages, ()), nn.Flatten(), mlp(128 * 64, 512, 10))


def residual() -> nn.Module:
    blocks = [models.Residual(conv(32, 32), conv(32, 32)) for _ in range(4)]
    return nn.Sequential(conv(3, 32), *blocks)


def small_unet() -> nn.Module:
    blocks = [conv(3, 16)]
    for width in (16, 32):
        blocks += [models.OnTop(nn.MaxPool2d(2), pushes=True), models.OnTop(conv(width, 2 * width))]
    for width in (32, 16):
        upsample = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        blocks += [models.OnTop(upsample, joins=True), models.OnTop(conv(2 * width, width))]
    return nn.Sequential(*blocks, nn.Conv2d(16, 2, 1))


class DenseBlock(nn.Module):  # type: ignore[misc]
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(conv(16 * (1 + before), 16) for before in range(layers))

    def forward(self, x: Tensor) -> Tensor:
        maps = [x]
        for layer in self.layers:
            maps.append(layer(torch.cat(maps, dim=1)))
        return maps[-1]


class UnfusedAttention(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.parts = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(3))

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = (part(x) for part in self.parts)
        return (queries @ keys.mT / 16).softmax(-1) @ values


def attention() -> nn.Module:
    mixers = UnfusedAttention(256), mlp(256, 1024, 256)
    return nn.Sequential(*(models.Residual(nn.LayerNorm(256), mixer) for mixer in mixers))


class Unrolled(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(128, 256, bias=False)

    def forward(self, steps: Tensor) -> Tensor:
        state = None
        for step in steps:
            state = self.cell(step, state)
        assert state
        return state[0]


def with_gradients(forward: list[tuple[int, int, list[int]]]) -> Graph:
    """From (cost, bytes, inputs). A gradient reads its node's inputs and its readers' gradients."""
    count = len(forward)
    rows = list(forward)
    for number, (cost, size, inputs) in reversed(list(enumerate(forward))):
        readers = [2 * count - 1 - at for at, row in enumerate(forward) if number in row[2]]
        rows.append((2 * cost, size, sorted(inputs + (readers or [number]))))
    return {
        "nodes": [
            {"name": f"n{at}", "cost": cost, "bytes": size, "inputs": inputs}
            | {"recomputable": at < count}
            for at, (cost, size, inputs) in enumerate(rows)
        ]
    }


def random_dag(count: int, seed: int) -> Graph:
    draw = random.Random(seed)
    forward = []
    for at in range(count):
        inputs = {at - 1, at - draw.choice([1, 1, 2, 3, 5, 8])}
        sizes = draw.randint(1, 100), draw.randint(1, 16) << 16
        forward.append((*sizes, sorted(each for each in inputs if each >= 0)))
    return with_gradients(forward)


def traced(
    make: Callable[[], nn.Module], batch: tuple[int, ...], targets: tuple[int, ...] | None = None
) -> Callable[[], Graph]:
    return lambda: plain(task(make, batch, targets).record())


IMAGES, PIXELS = (16, 3, 64, 64), (16, 64, 64)
SMALL: dict[str, Callable[[], Graph]] = {
    "mlp": traced(lambda: mlp(256, 1024, 512, 2048, 256, 1024, 512, 10), (8192, 256), (8192,)),
    "cnn": traced(cnn, IMAGES, (16,)),
    "residual": traced(residual, IMAGES, PIXELS),
    "bottlenecks": traced(lambda: models.resnet((2,), 16), IMAGES, (16,)),
    "small-unet": traced(small_unet, IMAGES, PIXELS),
    "dense-block": traced(lambda: nn.Sequential(conv(3, 16), DenseBlock(5)), IMAGES, PIXELS),
    "attention": traced(attention, (8, 1024, 256), (8, 1024)),
    "gpt-layer": traced(lambda: models.gpt2(1, 256, 512), (8, 1024)),
    "lstm": traced(Unrolled, (2, 4096, 128), (4096,)),
    "random-16": lambda: random_dag(16, seed=1),
    "random-22": lambda: random_dag(22, seed=2),
    "chain": lambda: with_gradients([(1, 1 << 20, [at - 1] * (at > 0)) for at in range(16)]),
}
