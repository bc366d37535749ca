"""A model's forward and backward pass, planned by `remat` and run in one arena."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch._subclasses import fake_tensor  # type: ignore[import-not-found]

from player import Player, runs_of
from recorder import Graph, PlanningError, Recorder, memory_of, tensors_in


def remat(graph: Graph, budget: int | str) -> tuple[dict[str, Any], list[str]]:
    """The program's report and its moves. It is $REMAT, or else found on the PATH."""
    with tempfile.TemporaryDirectory() as folder:
        graph_file, moves_file = Path(folder, "graph.json"), Path(folder, "moves.txt")
        graph_file.write_text(json.dumps(graph))
        command = [os.environ.get("REMAT", "remat"), str(graph_file), f"--budget={budget}"]
        command += ["--json", "--moves", str(moves_file)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise PlanningError(done.stderr.strip() or f"remat ended with {done.returncode}")
        return json.loads(done.stdout), moves_file.read_text().splitlines()


@contextmanager
def attributes_restored(model: nn.Module) -> Iterator[None]:
    """Leaves no fake tensor in the model, and refuses one that assigns to its own buffers."""
    tables = [table for module in model.modules() for table in (vars(module), module._buffers)]
    saved = [dict(table) for table in tables]
    buffers = dict(model.named_buffers())
    try:
        yield
        for name, buffer in model.named_buffers():
            if buffer is not buffers.get(name):
                raise PlanningError(f"the model assigns to its buffer {name}: change it in place")
    finally:
        for table, before in zip(tables, saved, strict=True):
            table.clear()
            table.update(before)
        torch.clear_autocast_cache()


def gradients_of(loss: Tensor, parameters: list[Tensor]) -> dict[Tensor, Tensor]:
    """As `backward` leaves them: each in memory of its own, and laid out as its parameter."""
    gradients = {}
    taken = {memory_of(loss)}
    for parameter, gradient in zip(
        parameters, torch.autograd.grad(loss, parameters, allow_unused=True), strict=True
    ):
        if gradient is None:
            continue
        if gradient.stride() != parameter.stride() or memory_of(gradient) in taken:
            gradient = torch.empty_like(parameter).copy_(gradient)
        taken.add(memory_of(gradient))
        gradients[parameter] = gradient
    return gradients


class TrainingStep:
    """Stands for `model.zero_grad(); loss_of(*batch).backward()`, on batches shaped as this one.

    `budget` is the bytes of the arena, or a share of storing everything, such as "50%". Planning
    runs nothing on real tensors. `graph` is what `remat` was given, and `report` what it said.
    """

    def __init__(
        self,
        model: nn.Module,
        loss_of: Callable[..., Tensor],
        batch: Sequence[Tensor],
        budget: int | str,
    ) -> None:
        self._batch = [tensor.detach().clone() for tensor in batch]
        if not all(each.is_cpu for each in tensors_in([batch, model.state_dict()])):
            raise PlanningError("the model and the batch must be on the CPU")
        parameters = [each for each in model.parameters() if each.requires_grad]
        recorder = Recorder(fake_tensor.FakeTensorMode(allow_non_fake_inputs=True))
        try:
            with attributes_restored(model), recorder.fake_mode, recorder:
                loss = loss_of(*self._batch)
                recorder.is_forward = False
                gradients = gradients_of(loss, parameters)
        except (
            fake_tensor.DataDependentOutputException,
            fake_tensor.DynamicOutputShapeException,
        ) as error:
            raise PlanningError(f"the graph depends on the data, at {error.func}") from error
        self._loss = recorder.keep(loss)
        self._gradients = dict.fromkeys(model.parameters())
        self._gradients |= {each: recorder.keep(gradient) for each, gradient in gradients.items()}
        self.graph = recorder.graph()
        self.report, moves = remat(self.graph, budget)
        self.runs = runs_of(moves, recorder.nodes)
        self.player = Player(recorder.nodes, recorder.calls, self.report["peak"])

    def __call__(self, *batch: Tensor) -> Tensor:
        """Returns the loss. Each `grad` then lies in the arena, until the next call."""
        given, planned = (
            [(tuple(x.shape), x.dtype) for x in each] for each in (batch, self._batch)
        )
        if given != planned:
            raise ValueError(f"the batch is {given}, but the plan is for {planned}")
        for place, tensor in zip(self._batch, batch, strict=True):
            place.copy_(tensor.detach())
        self.player.play(self.runs)
        for parameter, layout in self._gradients.items():
            parameter.grad = layout and self.player.tensor(layout)
        return self.player.tensor(self._loss).clone()
