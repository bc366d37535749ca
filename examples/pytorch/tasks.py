"""Models that train in seconds on a CPU. Each function gives a model, its loss and a batch."""

from collections.abc import Callable

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn

import models

Task = tuple[nn.Module, Callable[..., Tensor], tuple[Tensor, ...]]


def classifying(model: nn.Module, images: Tensor, labels: Tensor) -> Task:
    return model, lambda x, y: nn.functional.cross_entropy(model(x), y), (images, labels)


def gpt() -> Task:
    model = models.gpt2(layers=6, width=128, words=256, context=256)
    text = torch.randint(256, (8, 257))

    def loss_of(tokens: Tensor, following: Tensor) -> Tensor:
        return nn.functional.cross_entropy(model(tokens).flatten(0, 1), following.flatten())

    return model, loss_of, (text[:, :-1], text[:, 1:])


def resnet() -> Task:
    images, labels = torch.randn(16, 3, 128, 128), torch.randint(1000, (16,))
    return classifying(models.resnet(width=16), images, labels)


def unet() -> Task:
    images, labels = torch.randn(4, 3, 128, 128), torch.randint(2, (4, 128, 128))
    return classifying(models.unet(width=16), images, labels)
