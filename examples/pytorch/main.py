"""Plans a model's training step, runs it in one arena, and compares it with PyTorch's own."""

import argparse
import json
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn

import tasks
from guards import PlanningError
from training_step import TrainingStep

BUILT_IN = {"gpt": tasks.gpt, "resnet": tasks.resnet, "unet": tasks.unet}


def load_task(name: str) -> tasks.Task:
    if name in BUILT_IN:
        return BUILT_IN[name]()
    file, _, function = name.rpartition(":")
    if not Path(file).is_file():
        raise PlanningError(f"{name} is not {', '.join(BUILT_IN)}, or FILE:FUNCTION with a file")
    sys.path.insert(0, str(Path(file).resolve().parent))
    names = runpy.run_path(file)
    if function not in names:
        raise PlanningError(f"{file} defines no {function}")
    task: tasks.Task = names[function]()
    return task


def outcome(model: nn.Module, step: Callable[[], Tensor]) -> dict[str, Tensor]:
    """All that a step makes or changes. The buffers and the random state are then put back."""
    buffers = [(buffer, buffer.clone()) for buffer in model.buffers()]
    model.zero_grad()
    with torch.random.fork_rng(devices=[]):
        results = {"the loss": step(), "the random state": torch.get_rng_state()}
    for name, parameter in model.named_parameters():
        if parameter.grad is not None:
            results[f"the gradient of {name}"] = parameter.grad
    results |= {name: buffer.clone() for name, buffer in model.named_buffers()}
    for buffer, before in buffers:
        buffer.copy_(before)
    return results


def differences(ours: dict[str, Tensor], theirs: dict[str, Tensor]) -> list[str]:
    """The names of those that are not the same in every bit."""

    def bits(tensor: Tensor) -> Tensor:
        return tensor.detach().flatten().contiguous().view(torch.uint8)

    unlike = [
        name for name in ours if name in theirs and not bits(ours[name]).equal(bits(theirs[name]))
    ]
    return unlike + sorted(ours.keys() ^ theirs.keys())


def eager_step(task: tasks.Task) -> Tensor:
    _, loss_of, batch = task
    loss = loss_of(*(tensor.clone() for tensor in batch))
    loss.backward()
    return loss


def compare(task: tasks.Task, step: TrainingStep) -> bool:
    model, _, batch = task
    outcomes = []
    for name, run in (("PyTorch", lambda: eager_step(task)), ("The plan", lambda: step(*batch))):
        outcome(model, run)  # The first run prepares kernels.
        start = time.perf_counter()
        outcomes.append(outcome(model, run))
        print(f"{name} takes {time.perf_counter() - start:.2f} s.")
    unlike = differences(*outcomes)
    if unlike:
        print(f"These differ from PyTorch's: {', '.join(unlike)}.")
    else:
        print("The loss, the gradients and the buffers equal PyTorch's, bit for bit.")
    return not unlike


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "task",
        nargs="?",
        default="gpt",
        help="gpt, resnet, unet, or FILE:FUNCTION, which returns a model, its loss and a batch",
    )
    parser.add_argument("--budget", default="50%", help="bytes, or a share of storing everything")
    parser.add_argument("--graph", type=Path, metavar="OUT", help="write the graph, for remat")
    parser.add_argument("--plan-only", action="store_true", help="run nothing on real tensors")
    options = parser.parse_args()
    torch.manual_seed(0)
    try:
        task = load_task(options.task)
        step = TrainingStep(*task, options.budget)
        if options.graph:
            options.graph.write_text(json.dumps(step.graph))
    except (PlanningError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    report, replays = step.report, sum(run.is_replay for run in step.runs)
    print(
        f"Storing everything takes {report['store_all_peak'] / 1e6:.1f} MB, "
        f"and the arena {report['peak'] / 1e6:.1f} MB.\n"
        f"{len(step.runs) - replays} operations and {replays} replays, "
        f"which add {report['overhead']:.2%} to the modelled cost."
    )
    return 0 if options.plan_only or compare(task, step) else 1


if __name__ == "__main__":
    sys.exit(main())
