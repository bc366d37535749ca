"""Refuses a step whose recording would not do, on later batches, what its Python code does."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode  # type: ignore[import-not-found]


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


class RandomGuard:
    """Refuses a step that sets the random state, and leaves that state as it was.

    No operator is called to set it. So each draw leaves a new seed, which the next must find.
    """

    def __enter__(self) -> None:
        self._state = torch.get_rng_state()
        self._seed = torch.default_generator.seed()

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                self.note_draw()
        finally:
            torch.set_rng_state(self._state)

    def note_draw(self) -> None:
        if torch.initial_seed() != self._seed:
            raise PlanningError(
                "the step sets the random state, which a plan cannot repeat: take out "
                "torch.utils.checkpoint, fork_rng and manual_seed"
            )
        self._seed = torch.default_generator.seed()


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
