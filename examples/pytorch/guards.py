"""Refuses a step whose recording would not do, on later batches, what its Python code does."""

import pickle
import random
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode  # type: ignore[import-not-found]
from torch.utils._python_dispatch import _disable_current_modes  # type: ignore[import-not-found]


class PlanningError(Exception):
    """The step cannot be recorded, or `remat` has refused it."""


def refuse_data(place: object) -> NoReturn:
    raise PlanningError(f"the graph depends on the data, at {place}")


class DataGuard(TorchFunctionMode):  # type: ignore[misc]
    """Refuses the ways of reading a tensor that call no operator."""

    def __torch_function__(
        self,
        function: Callable[..., object],
        _types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        if function in (Tensor.tolist, Tensor.numpy, Tensor.__array__):
            refuse_data(f"{function.__name__}()")
        return function(*args, **kwargs or {})


def other_random_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


class RandomGuard:
    """Refuses a step that sets a random state or draws outside PyTorch, and restores PyTorch's.

    No operator is called to set a state. So each draw leaves a new seed, which the next must find.
    A `Generator` is first met at its first draw, so a step that has one must be gone over twice.
    """

    def __enter__(self) -> None:
        self._others = other_random_states()
        self._states: dict[int, tuple[torch.Generator, Tensor]] = {}  # By the C++ object.
        self._seeds: dict[int, int] = {}
        self._is_second_pass = False
        self.note_draw(torch.default_generator)

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                for generator, _state in self._states.values():
                    self.note_draw(generator)
                if other_random_states() != self._others:
                    raise PlanningError(
                        "the step draws from Python's or NumPy's random state, and a plan would "
                        "repeat those numbers: draw with PyTorch, or put them in the batch"
                    )
        finally:
            for generator, state in self._states.values():
                generator.set_state(state)

    def start_second_pass(self) -> bool:
        """Returns whether one is needed."""
        self._is_second_pass = True
        return len(self._states) > 1

    def note_draw(self, generator: torch.Generator) -> None:
        key = generator._cdata
        if key not in self._states and not self._is_second_pass:
            with _disable_current_modes():
                self._states[key] = generator, generator.get_state()
        elif generator.initial_seed() != self._seeds.get(key):
            raise PlanningError(
                "the step sets the random state, which a plan cannot repeat: take out "
                "torch.utils.checkpoint, fork_rng and manual_seed, and make a Generator beforehand"
            )
        self._seeds[key] = generator.seed()


def tensors_of(model: nn.Module) -> dict[str, Tensor]:
    """Its weights, its buffers, and the tensors that are plain attributes."""
    return {
        f"{prefix}.{name}".removeprefix("."): value
        for prefix, module in model.named_modules()
        for name, value in (vars(module) | module._parameters | module._buffers).items()
        if isinstance(value, Tensor)
    }


@contextmanager
def assignments_refused(model: nn.Module, read: Container[int]) -> Iterator[None]:
    """Leaves no fake tensor in the model, and refuses one that replaces a tensor of its own.

    A plain attribute may be replaced, unless the step has read it: its `id` is then in `read`.
    """
    tensors = tensors_of(model)
    if any(map(nn.parameter.is_lazy, tensors.values())):
        raise PlanningError("the model has lazy modules: run it once before planning")
    data = {name: tensor.data for name, tensor in tensors.items()}
    buffers = dict(model.named_buffers())
    tables = [
        table
        for module in model.modules()
        for table in (vars(module), module._parameters, module._buffers)
    ]
    saved = [dict(table) for table in tables]
    try:
        yield
        now = tensors_of(model)
        watched = [name for name, tensor in tensors.items() if id(tensor) in read]
        for name in (*watched, *buffers, *dict(model.named_buffers())):
            if now.get(name) is not tensors.get(name):
                raise PlanningError(f"the model assigns to {name}: change it in place")
    finally:
        for table, before in zip(tables, saved, strict=True):
            table.clear()
            table.update(before)
        torch.clear_autocast_cache()
        moved = [
            name
            for name, tensor in tensors.items()
            if tensor.untyped_storage() is not data[name].untyped_storage()
        ]
        for name in moved:
            tensors[name].data = data[name]
        if moved:  # That is also the cause of any other error.
            raise PlanningError(f"the model assigns to {moved[0]}.data: change it in place")
