"""Planned steps against PyTorch's own, bit for bit. It needs `remat`: see run.sh."""

import copy
import random
import unittest
from collections.abc import Callable

import numpy as np
import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint  # type: ignore[import-not-found]

import models
import tasks
from guards import PlanningError
from main import differences, eager_step, outcome
from training_step import TrainingStep


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[["Layer", Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function
        self.linear = nn.Linear(16, 16)
        self.shifts = nn.ParameterList(torch.randn(16) for _ in range(2))
        self.register_buffer("average", torch.zeros(16))

    def forward(self, x: Tensor) -> Tensor:
        return self.function(self, self.linear(x).tanh() * 2)


def fitting(model: nn.Module, *shape: int) -> tasks.Task:
    return model, lambda x: model(x).square().mean(), (torch.randn(shape),)


def stack_of(function: Callable[[Layer, Tensor], Tensor]) -> tasks.Task:
    return fitting(nn.Sequential(*(Layer(function) for _ in range(16))), 512, 16)


def writes_through_views(_: Layer, x: Tensor) -> Tensor:
    left = x[:, :8]
    before = left + 1
    x[::2].mul_(3)
    x[:, 8:] = before
    turned = (x + 1).t_().unsqueeze_(0)
    return (turned[0].t() + left.repeat(1, 2)).sin()


def has_several_outputs(_: Layer, x: Tensor) -> Tensor:
    variance, mean = torch.var_mean(x, dim=1, keepdim=True)
    return (x.sort().values - mean) * variance + x.max(dim=0).values


def updates_a_buffer(layer: Layer, x: Tensor) -> Tensor:
    centred = (x - layer.average).sin()
    layer.average.lerp_(x.detach().mean(0), 0.5)
    return (centred + layer.average).cos()


def changes_a_literal(_: Layer, x: Tensor) -> Tensor:
    return (x + torch.tensor([1.0] * 16).add_(x.detach()[0])).sin()


def draws_noise(_: Layer, x: Tensor) -> Tensor:
    return nn.functional.rrelu(x + torch.randn_like(x), training=True) * torch.rand(16)


def filters_by_fft(_: Layer, x: Tensor) -> Tensor:
    spectrum = torch.fft.rfft(x)
    return torch.fft.irfft(spectrum.conj() * spectrum.sin() + spectrum.conj().imag)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)

    def check(self, task: tasks.Task, budget: str, replays: str | None = None) -> None:
        """`replays` names an operator that the plan must run again, or the test shows little."""
        model, _, batch = task
        step = TrainingStep(*task, budget)
        share = float(budget.removesuffix("%")) / 100
        self.assertLessEqual(step.player.arena.numel(), share * step.report["store_all_peak"])
        if replays is not None:
            names = [step.graph["nodes"][run.node]["name"] for run in step.runs if run.is_replay]
            self.assertIn(replays, {name.partition(".")[0] for name in names})
        theirs = outcome(model, lambda: eager_step(task))
        for filling in (0xFF, 0):  # The first is NaN.
            step.player.arena.fill_(filling)
            self.assertEqual(differences(outcome(model, lambda: step(*batch)), theirs), [])


class Gradients(Case):
    def test_gpt_with_dropout_and_tied_weights(self) -> None:
        self.check(tasks.gpt(), "120%")
        self.check(tasks.gpt(), "25%", replays="bernoulli_")

    def test_resnet_with_batch_norm_and_work_in_place(self) -> None:
        self.check(tasks.resnet(), "45%", replays="native_batch_norm")

    def test_unet(self) -> None:
        self.check(tasks.unet(), "50%", replays="relu_")

    def test_writes_through_views(self) -> None:
        self.check(stack_of(writes_through_views), "40%", replays="mul_")

    def test_several_outputs(self) -> None:
        self.check(stack_of(has_several_outputs), "30%", replays="sort")

    def test_a_buffer_read_before_and_after_its_update(self) -> None:
        self.check(stack_of(updates_a_buffer), "30%", replays="sub")

    def test_a_literal_changed_in_place(self) -> None:
        self.check(stack_of(changes_a_literal), "40%", replays="add")

    def test_noise(self) -> None:
        self.check(stack_of(draws_noise), "35%", replays="randn_like")

    def test_conjugated_views(self) -> None:
        self.check(stack_of(filters_by_fft), "40%", replays="_fft_r2c")

    def test_a_loss_whose_out_variant_would_resize(self) -> None:
        model, _, (x,) = stack_of(lambda _, x: x)
        self.check((model, lambda x, y: nn.functional.mse_loss(model(x), y), (x, -x)), "50%")

    def test_instance_norm_updates_two_values_in_place(self) -> None:
        norms = (nn.InstanceNorm2d(8, affine=True, track_running_stats=True) for _ in range(12))
        model = nn.Sequential(*(nn.Sequential(norm, nn.Tanh()) for norm in norms))
        self.check(fitting(model, 4, 8, 16, 16), "50%", replays="native_batch_norm")

    def test_frozen_weights_and_evaluation_mode(self) -> None:
        model = models.resnet((2, 2), width=8).eval()
        model[0].requires_grad_(False)
        self.check(fitting(model, 8, 3, 128, 128), "80%")

    def test_autocast(self) -> None:
        model, loss_of, batch = stack_of(lambda _, x: x.sin())
        self.check((model, torch.autocast("cpu")(loss_of), batch), "50%", replays="sin")

    def test_a_loss_with_a_derivative_by_the_batch(self) -> None:
        model, _, batch = stack_of(lambda _, x: x.sin())

        def loss_of(x: Tensor) -> Tensor:
            (slope,) = torch.autograd.grad(model(x.requires_grad_()).sum(), x, create_graph=True)
            return slope.square().mean()

        self.check((model, loss_of, batch), "70%")

    def test_a_weight_outside_the_model(self) -> None:
        model, loss_of, batch = fitting(nn.Linear(4, 4), 8, 4)
        scale = torch.ones((), requires_grad=True)
        TrainingStep(model, lambda x: loss_of(x) * scale, batch, 4096)(*batch)
        self.assertEqual(scale.grad, loss_of(*batch))


class Training(Case):
    def test_an_optimiser_ends_at_the_same_weights(self) -> None:
        def shifted(layer: Layer, x: Tensor) -> Tensor:  # Autograd gives both shifts one tensor.
            return nn.functional.dropout(x + (layer.shifts[0] + layer.shifts[1]), 0.2)

        task = stack_of(shifted)
        model, loss_of, _ = task
        start = copy.deepcopy(model.state_dict())
        ends = []
        steps: list[Callable[[Tensor], Tensor]] = [
            TrainingStep(*task, "40%"),
            lambda x: eager_step((model, loss_of, (x,))),
        ]
        for step in steps:
            torch.manual_seed(2)
            model.load_state_dict(start)
            optimiser = torch.optim.Adam(model.parameters())
            for _ in range(3):
                optimiser.zero_grad()
                step(torch.randn(512, 16))
                nn.utils.clip_grad_norm_(model.parameters(), 0.01)
                optimiser.step()
            ends.append(copy.deepcopy(model.state_dict()))
        self.assertEqual(differences(*ends), [])
        self.assertNotEqual(differences(ends[0], start), [])

    def test_a_generator_made_beforehand_draws_as_it_would(self) -> None:
        own = torch.Generator().manual_seed(3)
        task = stack_of(lambda _, x: x * torch.rand(512, 16, generator=own))
        model, _, batch = task
        step = TrainingStep(*task, "40%")
        ours = [copy.deepcopy(outcome(model, lambda: step(*batch))) for _ in range(2)]
        own.manual_seed(3)
        for each in ours:
            self.assertEqual(differences(each, outcome(model, lambda: eager_step(task))), [])

    def test_gradients_lie_in_the_arena(self) -> None:
        model, loss_of, batch = fitting(nn.Linear(4, 4), 8, 4)
        step = TrainingStep(model, loss_of, batch, 4096)
        step(*batch)
        self.assertTrue(model.weight.grad.any())
        step.player.arena.zero_()
        self.assertFalse(model.weight.grad.any())

    def test_planning_changes_nothing(self) -> None:
        model, loss_of, batch = tasks.unet()
        before, random = copy.deepcopy(model.state_dict()), torch.get_rng_state()
        TrainingStep(model, loss_of, batch, "70%")
        self.assertEqual(differences(model.state_dict(), before), [])
        self.assertTrue(torch.get_rng_state().equal(random))


class Refusals(Case):
    def test_too_small_a_budget(self) -> None:
        with self.assertRaisesRegex(PlanningError, "budget"):
            TrainingStep(*stack_of(draws_noise), 64)

    def test_a_graph_that_depends_on_the_data(self) -> None:
        for function in (lambda _, x: x if x.sum() > 0 else -x, lambda _, x: x[x[:, 0] > 0]):
            with self.assertRaisesRegex(PlanningError, "depends on the data"):
                TrainingStep(*stack_of(function), "100%")

    def test_python_reading_the_batch(self) -> None:
        model = nn.Linear(4, 4)
        batch = torch.ones(4), torch.tensor(2)
        for read in (lambda n: n.item(), int, lambda n: n.tolist(), lambda n: n.numpy().item()):
            with self.assertRaisesRegex(PlanningError, "depends on the data"):
                TrainingStep(model, lambda x, n, read=read: model(x).sum() * read(n), batch, 4096)

    def test_setting_the_random_state(self) -> None:
        def checkpointed(_: Layer, x: Tensor) -> Tensor:
            return checkpoint(nn.functional.dropout, x, use_reentrant=False)

        def forked(_: Layer, x: Tensor) -> Tensor:
            with torch.random.fork_rng(devices=[]):
                return x + torch.randn_like(x)

        for function in (checkpointed, forked):
            task = fitting(Layer(function), 4, 16)
            before = torch.get_rng_state()
            with self.assertRaisesRegex(PlanningError, "random state"):
                TrainingStep(*task, "100%")
            self.assertTrue(torch.get_rng_state().equal(before))

    def test_random_numbers_that_a_plan_would_draw_otherwise(self) -> None:
        own = torch.Generator()
        functions: list[Callable[[Layer, Tensor], Tensor]] = [
            lambda _, x: x + torch.rand(16, generator=own.manual_seed(3)),
            lambda _, x: x + torch.rand(16, generator=torch.Generator()),
            lambda _, x: x * random.random(),
            lambda _, x: x * np.random.rand(),
        ]
        for function in functions:
            with self.assertRaisesRegex(PlanningError, "random state"):
                TrainingStep(*fitting(Layer(function), 4, 16), "100%")

    def test_a_weight_whose_data_is_assigned_to(self) -> None:
        def clips(layer: Layer, x: Tensor) -> Tensor:
            layer.linear.weight.data = layer.linear.weight.data.clamp(-0.1, 0.1)
            return layer.linear(x)

        model, loss_of, batch = stack_of(clips)
        before = copy.deepcopy(model.state_dict())
        with self.assertRaisesRegex(PlanningError, r"0\.linear\.weight\.data"):
            TrainingStep(model, loss_of, batch, "100%")
        self.assertEqual(differences(model.state_dict(), before), [])

    def test_an_attribute_that_carries_state(self) -> None:
        def remembers(layer: Layer, x: Tensor) -> Tensor:
            x, layer.last = x + layer.last, x.detach()
            return x

        model, loss_of, batch = fitting(Layer(remembers), 4, 16)
        model.last = torch.zeros(4, 16)
        with self.assertRaisesRegex(PlanningError, "assigns to last"):
            TrainingStep(model, loss_of, batch, "100%")

    def test_a_lazy_module(self) -> None:
        with self.assertRaisesRegex(PlanningError, "lazy"):
            TrainingStep(*fitting(nn.LazyLinear(4), 8, 4), 4096)

    def test_a_buffer_that_is_assigned_to(self) -> None:
        def assigns(layer: Layer, x: Tensor) -> Tensor:
            layer.average = x.detach().mean(0)
            return x

        model, loss_of, batch = stack_of(assigns)
        with self.assertRaisesRegex(PlanningError, r"0\.average"):
            TrainingStep(model, loss_of, batch, "100%")
        self.assertEqual(model[0].average.tolist(), [0] * 16)

    def test_a_sparse_gradient(self) -> None:
        model = nn.Embedding(4, 4, sparse=True)
        with self.assertRaisesRegex(PlanningError, "sparse"):
            TrainingStep(model, lambda x: model(x).sum(), [torch.arange(3)], "100%")

    def test_an_lstm_until_its_fused_kernel_is_turned_off(self) -> None:
        model = nn.LSTM(16, 16)
        task = model, lambda x: model(x)[0].square().mean(), (torch.randn(24, 64, 16),)
        with self.assertRaisesRegex(PlanningError, "mkldnn.enabled"):
            TrainingStep(*task, "100%")
        torch.backends.mkldnn.enabled = False
        self.addCleanup(setattr, torch.backends.mkldnn, "enabled", True)
        self.check(task, "80%")

    def test_another_shape(self) -> None:
        step = TrainingStep(*fitting(nn.Linear(4, 4), 8, 4), 4096)
        with self.assertRaisesRegex(ValueError, r"\(1, 4\).*\(8, 4\)"):
            step(torch.randn(1, 4))


if __name__ == "__main__":
    unittest.main()
