"""Runs the moves of a plan, with each value at its offset in one arena."""

import ctypes
import platform
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch  # type: ignore[import-not-found]
from torch.utils._pytree import tree_leaves, tree_map_only  # type: ignore[import-not-found]

from calls import Call, Layout, Outside
from recorder import WRITE_NOTHING, Node, Operator, aten

# These, and pointwise operators, leave the tensor that they are given to fill as it is laid out.
# Some others resize it, or change its strides.
FILL_IN_PLACE = {
    *(aten.mm, aten.addmm, aten.bmm, aten.baddbmm, aten.cat, aten.nll_loss_backward),
    *(aten._softmax, aten._softmax_backward_data),
    *(aten._log_softmax, aten._log_softmax_backward_data),
}
# glibc keeps the holes that large aligned blocks leave, and seldom reuses them. Untrimmed, those of
# the operators' own results can add up to several times the arena.
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
TRIM_BYTES = 16 << 20


@dataclass
class Run:
    """One run of an operation, and the offset of each value that it makes."""

    node: int
    offsets: dict[int, int]
    is_replay: bool
    will_replay: bool = False


def runs_of(moves: Iterable[str], nodes: list[Node]) -> list[Run]:
    """From the lines of `remat --moves`. A value is freed by no more than reusing its bytes."""
    runs: list[Run] = []
    first_runs: dict[int, Run] = {}
    for move in moves:
        match move.split():
            case ["compute", node, offset]:
                number = int(node)
                if "output_of" in nodes[number]:
                    runs[-1].offsets[number] = int(offset)
                elif "view_of" not in nodes[number]:
                    runs.append(Run(number, {number: int(offset)}, number in first_runs))
                    first_runs.setdefault(number, runs[-1]).will_replay = runs[-1].is_replay
            case ["free", _]:
                pass
            case _:
                raise ValueError(f"the player cannot run the move {move!r}")
    return runs


@cache
def out_variant(operator: Operator) -> tuple[Operator, list[str]] | None:
    """The overload that writes its results where it is told, and its arguments for them."""
    if operator.overloadpacket not in FILL_IN_PLACE and torch.Tag.pointwise not in operator.tags:
        return None
    wanted = [(each.name, each.type) for each in operator._schema.arguments]
    for name in operator.overloadpacket.overloads():
        overload = getattr(operator.overloadpacket, name)
        parameters = overload._schema.arguments
        outs = [each.name for each in parameters if each.is_out]
        is_alike = wanted == [(each.name, each.type) for each in parameters if not each.is_out]
        # A generated overload makes its results elsewhere, and then copies them.
        if outs and is_alike and torch.Tag.generated not in overload.tags:
            return overload, outs
    return None


@dataclass
class State:
    """What an operation found when it first ran, and that has changed by its next run."""

    buffers: dict[Outside, torch.UntypedStorage]
    random: torch.Tensor | None


class Player:
    def __init__(self, nodes: list[Node], calls: dict[int, Call], arena_bytes: int) -> None:
        self.arena = torch.empty(arena_bytes, dtype=torch.uint8)
        self._nodes, self._calls = nodes, calls
        self._values: dict[int, torch.UntypedStorage] = {}  # Slices of the arena.
        self._first_states: dict[int, State] = {}
        self._untrimmed_bytes = 0

    def play(self, runs: Iterable[Run]) -> None:
        # The recorded operations are those that autocast has already chosen.
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            for run in runs:
                call = self._calls[run.node]
                updated = self._place(run, call)
                with self._state_for(run, call) as buffers:
                    self._run(run.node, call, updated | buffers)
                if GLIBC and self._untrimmed_bytes >= TRIM_BYTES:
                    GLIBC.malloc_trim(0)
                    self._untrimmed_bytes = 0
        self._first_states.clear()

    def tensor(
        self, layout: Layout, stand_ins: dict[int | Outside, torch.UntypedStorage] | None = None
    ) -> torch.Tensor:
        source = layout.source
        if source is None:
            return torch.empty_strided(layout.shape, layout.strides, dtype=layout.dtype)
        if stand_ins and source in stand_ins:
            return layout.over(stand_ins[source])
        if isinstance(source, Outside):
            return layout.over(source.tensor.untyped_storage())
        return layout.over(self._values[source])

    def _place(self, run: Run, call: Call) -> dict[int | Outside, torch.UntypedStorage]:
        """Gives the run's values their bytes, and returns those of the inputs that it changes."""
        for number, offset in run.offsets.items():
            end = offset + self._nodes[number]["bytes"]
            self._values[number] = self.arena.untyped_storage()[offset:end]
        for before, after in call.updates.items():
            if "overwrites" not in self._nodes[after]:
                self._values[after][: self._nodes[before]["bytes"]].copy_(self._values[before])
        return {before: self._values[after] for before, after in call.updates.items()}

    @contextmanager
    def _state_for(self, run: Run, call: Call) -> Iterator[dict[Outside, torch.UntypedStorage]]:
        """A replay draws the first run's random numbers, and changes only copies of buffers."""
        generator = call.generator
        if run.will_replay:
            changing = [each for each in call.outside if each.is_written]
            self._first_states[run.node] = State(
                {each: each.tensor.untyped_storage().clone() for each in changing},
                generator.get_state() if generator else None,
            )
        if not run.is_replay:
            yield {}
            return
        first = self._first_states[run.node]
        with ExitStack() as restore:
            if generator:
                restore.callback(generator.set_state, generator.get_state())
                generator.set_state(first.random)
            yield {outside: storage.clone() for outside, storage in first.buffers.items()}

    def _run(self, number: int, call: Call, stand_ins: dict[Any, torch.UntypedStorage]) -> None:
        if call.operator.overloadpacket in WRITE_NOTHING:
            return
        args, kwargs = tree_map_only(
            Layout, lambda layout: self.tensor(layout, stand_ins), (call.args, call.kwargs)
        )
        places = [self.tensor(layout) if layout else None for layout in call.results]
        if all(call.results) and (variant := out_variant(call.operator)):
            overload, names = variant
            overload(*args, **kwargs, **dict(zip(names, places, strict=True)))
            results = places
        else:
            results = tree_leaves(call.operator(*args, **kwargs))
            self._untrimmed_bytes += sum(place.nbytes for place in places if place is not None)
        for layout, result in zip(call.results, results, strict=True):
            if layout is None or result is None:  # A fake kernel may make unwanted gradients.
                continue
            if result.shape != layout.shape:
                raise RuntimeError(
                    f"{self._nodes[number]['name']} made a tensor of shape {tuple(result.shape)}, "
                    f"but on fake tensors it made one of {layout.shape}"
                )
            self.tensor(layout).copy_(result)  # Which does nothing if it is there already.
