"""PyTorch's two ways to recompute. Each gives a graph, and a peak and a cost for each setting.

What a peer really runs, recomputation included, goes through the recorder that makes our graphs. It
is priced as they are, with each value freed at its last use and no byte lost between values.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch  # type: ignore[import-not-found]
from torch import Tensor, fx
from torch._functorch import aot_autograd, config, partitioners  # type: ignore[import-not-found]
from torch.utils.checkpoint import checkpoint_sequential  # type: ignore[import-not-found]

from graphs_models import Task, cross_entropy
from graphs_prices import live_peak, whole_cost
from recorder import Graph, Recorder, tensors_in

MEMORY_BUDGETS = [step / 40 for step in range(41)]


def point(setting: str, ran: Graph, graph: Graph) -> dict[str, Any]:
    overhead = whole_cost(ran) / whole_cost(graph) - 1
    return {"setting": setting, "peak": live_peak(ran), "overhead": overhead}


def sequential(make: Callable[[], Task]) -> dict[str, Any]:
    """Every number of segments. Without re-entry, a segment stops at the last value it needs."""
    task = make()
    graph = task.record()
    points = []
    for segments in range(2, len(task.model) + 1):
        forward = partial(checkpoint_sequential, task.model, segments, use_reentrant=False)
        points.append(point(str(segments), task.record(forward), graph))
    return {"graph": graph, "points": points}


class Interpreter(fx.Interpreter):  # type: ignore[misc]
    """Runs a graph of AOTAutograd for a recorder. `values` holds its inputs, by name."""

    def __init__(self, module: fx.GraphModule, recorder: Recorder, values: dict[str, Any]) -> None:
        super().__init__(module)
        self.recorder, self.values = recorder, values

    def run_node(self, node: fx.Node) -> object:
        if node.op == "placeholder":
            return self.values[node.name]
        self.recorder.is_forward = node.meta.get("partitioner_tag") != "is_backward"
        return super().run_node(node)


def inputs_of(module: fx.GraphModule) -> dict[str, Tensor]:
    return {node.name: node.meta["val"] for node in module.graph.find_nodes(op="placeholder")}


def record_joint(joint: fx.GraphModule) -> Graph:
    values = inputs_of(joint)
    recorder = Recorder(next(iter(values.values())).fake_mode)
    with torch.no_grad(), recorder.fake_mode, recorder:
        for result in tensors_in(Interpreter(joint, recorder, values).run()):
            recorder.keep(result)
    return recorder.graph()


def record_halves(
    joint: fx.GraphModule, halves: tuple[fx.GraphModule, fx.GraphModule], results: int
) -> Graph:
    """The forward half returns its `results`, and then what it saves for the backward half."""
    forward, backward = halves
    values = inputs_of(joint)
    recorder = Recorder(next(iter(values.values())).fake_mode)
    with torch.no_grad(), recorder.fake_mode, recorder:
        outputs = Interpreter(forward, recorder, values).run()
        names = [node.name for node in forward.graph.output_node().args[0]]
        saved = dict(zip(names[results:], outputs[results:], strict=True))
        gradients = Interpreter(backward, recorder, values | saved).run()
        for result in tensors_in([outputs[:results], gradients]):
            recorder.keep(result)
    return recorder.graph()


def memory_budget(make: Callable[[], Task]) -> dict[str, Any]:
    """The partitioner of `torch.compile`, on the joint graph of its `aot_eager` back end."""
    task = make()
    outcome: dict[str, Any] = {"points": []}

    def sweep(joint: fx.GraphModule, inputs: object, **options: Any) -> object:  # noqa: ANN401
        for budget in MEMORY_BUDGETS:
            with config.patch(activation_memory_budget=budget):
                halves = partitioners.min_cut_rematerialization_partition(joint, inputs, **options)
            # By now the partitioner has removed dead and repeated operations from the joint graph.
            if "graph" not in outcome:
                outcome["graph"] = record_joint(joint)
            ran = record_halves(joint, halves, options["num_fwd_outputs"])
            outcome["points"].append(point(f"{budget:g}", ran, outcome["graph"]))
        return halves

    def loss_of(state: dict[str, Tensor], batch: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(torch.func.functional_call(task.model, state, batch), targets)

    state = dict(task.model.named_parameters()) | dict(task.model.named_buffers())
    compiled = aot_autograd.aot_function(loss_of, lambda module, _: module, partition_fn=sweep)
    with task.fake_mode:
        compiled(state, task.batch, task.targets)
    return outcome
