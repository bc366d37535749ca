"""A model's forward and backward pass, planned by `remat` and run in one arena."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch._subclasses import fake_tensor  # type: ignore[import-not-found]

from guards import DataGuard, PlanningError, RandomGuard, assignments_refused, refuse_data
from player import Player, runs_of
from recorder import Graph, Recorder, memory_of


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
        self._batch = [each.detach().clone().requires_grad_(each.requires_grad) for each in batch]
        if not all(each.is_cpu for each in (*batch, *model.parameters(), *model.buffers())):
            raise PlanningError("the model and the batch must be on the CPU")
        random = RandomGuard()
        recorder = Recorder(fake_tensor.FakeTensorMode(allow_non_fake_inputs=True), random)
        read = recorder.real_tensors
        try:
            with assignments_refused(model, read), random, recorder.fake_mode:
                with recorder:
                    with DataGuard():
                        loss = loss_of(*self._batch)
                    recorder.is_forward = False
                    # A weight may be outside the model, as the temperature of a loss often is.
                    leaves = dict.fromkeys([*model.parameters(), *read.values()])
                    inputs = set(self._batch)
                    weights = [w for w in leaves if w.requires_grad and w.is_leaf]
                    gradients = gradients_of(loss, [w for w in weights if w not in inputs])
                if random.start_second_pass():
                    with Recorder(recorder.fake_mode, random):
                        loss_of(*self._batch)
        except (
            fake_tensor.DataDependentOutputException,
            fake_tensor.DynamicOutputShapeException,
        ) as error:
            refuse_data(error.func)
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
            place.detach().copy_(tensor.detach())
        self.player.play(self.runs)
        for parameter, layout in self._gradients.items():
            parameter.grad = layout and self.player.tensor(layout)
        return self.player.tensor(self._loss).clone()
