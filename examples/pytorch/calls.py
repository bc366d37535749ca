"""What is recorded of an operation, so that it can run later, wherever its values then lie."""

from dataclasses import dataclass, field
from typing import Any

import torch  # type: ignore[import-not-found]


@dataclass(eq=False)
class Outside:
    """The memory of a weight, buffer, batch or constant, which is no part of the graph."""

    tensor: torch.Tensor
    is_written: bool = False
    users: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    """How a tensor lies in a node's value, or outside. With no `source`, it is never read."""

    source: int | Outside | None
    dtype: torch.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_conjugated: bool
    is_negated: bool

    @staticmethod
    def of(tensor: torch.Tensor, source: int | Outside | None) -> "Layout":
        place = tensor.storage_offset(), tuple(tensor.shape), tensor.stride()
        return Layout(source, tensor.dtype, *place, tensor.is_conj(), tensor.is_neg())

    def over(self, storage: torch.UntypedStorage) -> torch.Tensor:
        tensor = torch.empty(0, dtype=self.dtype)
        tensor.set_(storage, self.offset, self.shape, self.strides)
        tensor = tensor.conj() if self.is_conjugated else tensor
        return torch._neg_view(tensor) if self.is_negated else tensor


@dataclass
class Call:
    """An operator with its arguments and results, in which each tensor is a `Layout`."""

    operator: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outside: list[Outside]
    generator: torch.Generator | None  # Of the random numbers that it draws.
    results: list[Layout | None] = field(default_factory=list)  # None where it makes no value.
    updates: dict[int, int] = field(default_factory=dict)  # In place: the node before, and after.
