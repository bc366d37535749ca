"""Records the operations that PyTorch would run, on fake tensors, which take no memory."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch  # type: ignore[import-not-found]
from torch._subclasses import FakeTensor, FakeTensorMode  # type: ignore[import-not-found]
from torch.multiprocessing.reductions import StorageWeakRef  # type: ignore[import-not-found]
from torch.utils._python_dispatch import TorchDispatchMode  # type: ignore[import-not-found]
from torch.utils._pytree import tree_leaves, tree_map_only  # type: ignore[import-not-found]
from torch.utils.flop_counter import flop_registry  # type: ignore[import-not-found]
from torch.utils.weak import WeakIdKeyDictionary  # type: ignore[import-not-found]

from calls import Call, Layout, Outside
from guards import PlanningError, RandomGuard, refuse_data

aten = torch.ops.aten
ALIGNMENT = 64  # That of PyTorch's allocator. A kernel may round differently at another.
WRITE_NOTHING = {aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty}
# These take only the shape and type of their first argument.
SHAPED_LIKE = {
    *(aten.empty_like, aten.zeros_like, aten.ones_like, aten.full_like),
    *(aten.rand_like, aten.randn_like),
    *(aten.new_empty, aten.new_zeros, aten.new_ones, aten.new_full),
}

Operator = Any  # An overload in torch.ops.
Node = dict[str, Any]  # As in the JSON of `remat`, and so is a Graph.
Graph = dict[str, Any]


@dataclass
class View:
    name: str
    owner: int
    node: int | None = None  # It gets one when it is first read.


def tensors_in(tree: object) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def memory_of(tensor: torch.Tensor) -> StorageWeakRef:
    if tensor.layout != torch.strided:
        raise PlanningError(f"only dense tensors can lie in the arena, and one is {tensor.layout}")
    return StorageWeakRef(tensor.untyped_storage())


def written_by(operator: Operator, arguments: dict[str, Any]) -> list[torch.Tensor]:
    """The arguments whose elements it changes in place."""
    if torch.Tag.inplace_view in operator.tags and operator.overloadpacket is not aten.resize_:
        return []
    parameters = operator._schema.arguments
    names = [each.name for each in parameters if each.alias_info and each.alias_info.is_write]
    if operator is aten.native_batch_norm.default and arguments["training"]:
        names += ["running_mean", "running_var"]  # Its schema does not say so.
    return tensors_in([arguments.get(name) for name in names])


def generator_of(operator: Operator, arguments: dict[str, Any]) -> torch.Generator | None:
    if torch.Tag.nondeterministic_seeded not in operator.tags:
        return None
    return arguments.get("generator") or torch.default_generator


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """While it is entered inside its `fake_mode`, each operation adds nodes and a call.

    A node's value is one state of one storage, so a change in place makes a new node. A cost is
    PyTorch's count of FLOPs where it has one, and else the number of elements written.
    """

    def __init__(self, fake_mode: FakeTensorMode, random: RandomGuard | None = None) -> None:
        super().__init__()
        self.fake_mode = fake_mode
        self.nodes: list[Node] = []
        self.calls: dict[int, Call] = {}
        self.is_forward = True  # Only the forward pass is offered for recomputation.
        self.real_tensors: dict[int, torch.Tensor] = {}  # That operations were given, by `id`.
        self._random = random
        self._contents: dict[StorageWeakRef, int | Outside] = {}
        self._outside_fakes: list[torch.Tensor] = []  # The mode forgets those that are not held.
        self._views = WeakIdKeyDictionary()

    def keep(self, tensor: torch.Tensor) -> Layout:
        """Marks a result of the whole computation, and says where it will lie."""
        layout = self._layout(self._as_fake(tensor))
        if isinstance(layout.source, int):
            self.nodes[layout.source]["kept"] = True
        return layout

    def graph(self) -> Graph:
        """The JSON for `remat`. Operations that share a changing state keep their order."""
        outside = [each for each in self._contents.values() if isinstance(each, Outside)]
        sequences = [each.users for each in outside if each.is_written]
        sequences.append([number for number, call in self.calls.items() if call.generator])
        nodes = [dict(node) for node in self.nodes]
        for sequence in sequences:
            for earlier, later in pairwise(sequence):
                nodes[later]["after"] = sorted({earlier, *nodes[later].get("after", [])})
        return {"alignment": ALIGNMENT, "nodes": nodes}

    def __torch_dispatch__(
        self,
        operator: Operator,
        _types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        if operator.namespace == "prim":  # A question about a fake tensor.
            return operator(*args, **kwargs or {})
        if operator is aten.mkldnn_rnn_layer.default:
            raise PlanningError(
                "oneDNN's LSTM does not tell its size: set torch.backends.mkldnn.enabled = False"
            )
        if operator is aten._local_scalar_dense.default:  # A fake integer remembers its value.
            refuse_data(operator)
        if operator is aten.lift_fresh.default:  # A literal, which each step must make anew.
            operator = aten.clone.default
        args, kwargs = tree_map_only(torch.Tensor, self._as_fake, (args, kwargs or {}))
        names = (each.name for each in operator._schema.arguments)
        arguments = dict(zip(names, args, strict=False)) | kwargs
        unread = 1 if operator.overloadpacket in SHAPED_LIKE else 0
        read = tensors_in((args[unread:], kwargs))
        sources = dict.fromkeys(self._contents[memory_of(each)] for each in read)
        call = Call(
            operator,
            tuple(Layout.of(each, None) for each in args[:unread])
            + tree_map_only(torch.Tensor, self._layout, tuple(args[unread:])),
            tree_map_only(torch.Tensor, self._layout, kwargs),
            [source for source in sources if isinstance(source, Outside)],
            generator_of(operator, arguments),
        )

        if self._random and call.generator:
            self._random.note_draw(call.generator)
        result = operator(*args, **kwargs)
        written = written_by(operator, arguments)
        made = [each for each in tensors_in(result) if memory_of(each) not in self._contents]
        if not written and not made:
            self._note_views(operator, tensors_in(result))
            return result
        cost = sum(each.numel() for each in written + made)
        if operator.overloadpacket in flop_registry:
            cost = flop_registry[operator.overloadpacket](*args, **kwargs, out_val=result)
        elif operator.overloadpacket in WRITE_NOTHING:
            cost = 0
        self._add_operation(call, cost, read, written, made)
        call.results = [
            self._layout(leaf) if any(leaf is each for each in made) else None
            for leaf in tree_leaves(result)
        ]
        return result

    def _as_fake(self, tensor: torch.Tensor) -> torch.Tensor:
        fake = tensor
        if not isinstance(tensor, FakeTensor):
            fake = self.fake_mode.from_tensor(tensor)
            self.real_tensors[id(tensor)] = tensor
        if memory_of(fake) not in self._contents:
            self._contents[memory_of(fake)] = Outside(tensor)
            self._outside_fakes.append(fake)
        return fake

    def _layout(self, tensor: torch.Tensor) -> Layout:
        return Layout.of(tensor, self._contents[memory_of(tensor)])

    def _note_views(self, operator: Operator, views: list[torch.Tensor]) -> None:
        for view in views:
            owner = self._contents[memory_of(view)]
            if isinstance(owner, int) and operator is not aten.detach.default:
                self._views[view] = View(operator.overloadpacket.__name__, owner)

    def _node_read_as(self, tensor: torch.Tensor) -> int | None:
        owner = self._contents[memory_of(tensor)]
        if isinstance(owner, Outside):
            return None
        view: View | None = self._views.get(tensor)
        if view is None or view.owner != owner:  # It has been changed in place since.
            return owner
        if view.node is None:
            view.node = self._add_node(view.name, 0, 0, [owner], view_of=owner)
        return view.node

    def _add_node(self, name: str, cost: int, size: int, inputs: list[int], **keys: int) -> int:
        number = len(self.nodes)
        self.nodes.append(
            {"name": f"{name}.{number}", "cost": cost, "bytes": size, "inputs": inputs}
            | {"recomputable": self.is_forward, **keys}
        )
        return number

    def _add_operation(
        self,
        call: Call,
        cost: int,
        read: list[torch.Tensor],
        written: list[torch.Tensor],
        made: list[torch.Tensor],
    ) -> None:
        name = call.operator.overloadpacket.__name__
        inputs = sorted({node for node in map(self._node_read_as, read) if node is not None})
        first = self._add_node(name, cost, 0, inputs)
        self.calls[first] = call
        for outside in call.outside:
            outside.users.append(first)

        sizes = {memory_of(each): each.untyped_storage().nbytes() for each in made + written}
        is_first = True
        for memory, size in sizes.items():
            before = self._contents.get(memory)
            if isinstance(before, Outside):
                before.is_written = True
                continue
            number = first if is_first else self._add_node(name, 0, 0, [first], output_of=first)
            self.nodes[number]["bytes"] = size
            self._contents[memory] = number
            if before is not None:
                call.updates[before] = number
                if is_first and size <= self.nodes[before]["bytes"]:
                    self.nodes[first]["inputs"] = sorted({before, *inputs})
                    self.nodes[first]["overwrites"] = before
            is_first = False
