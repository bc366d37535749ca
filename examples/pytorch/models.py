"""Three models, each a `Sequential` of blocks. The defaults are the published sizes."""

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, *branch: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class Embeddings(nn.Module):  # type: ignore[misc]
    def __init__(self, words: int, context: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.positions = nn.Embedding(context, width)
        self.dropout = nn.Dropout(0.1)
        for table in (self.words, self.positions):
            nn.init.normal_(table.weight, std=0.02)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.dropout(self.words(tokens) + self.positions(torch.arange(tokens.shape[1])))


class CausalAttention(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)

    def forward(self, x: Tensor) -> Tensor:
        parts = self.project(x).chunk(3, dim=2)
        heads = [part.unflatten(2, (-1, 64)).transpose(1, 2) for part in parts]
        mixed = nn.functional.scaled_dot_product_attention(*heads, is_causal=True)
        return mixed.transpose(1, 2).flatten(2)


def gpt2(
    layers: int = 12, width: int = 768, words: int = 50_257, context: int = 1024
) -> nn.Sequential:
    """From tokens to logits. The attention is fused, and has no dropout of its own."""
    blocks = [Embeddings(words, context, width)]
    for _ in range(layers):
        attention = CausalAttention(width), nn.Linear(width, width)
        mlp = nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        blocks += [Residual(nn.LayerNorm(width), *f, nn.Dropout(0.1)) for f in (attention, mlp)]
    logits = nn.Linear(width, words, bias=False)
    logits.weight = blocks[0].words.weight
    return nn.Sequential(*blocks, nn.Sequential(nn.LayerNorm(width), logits))


def convolution(before: int, after: int, side: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(before, after, side, stride, side // 2, bias=False), nn.BatchNorm2d(after)]


def activated(before: int, after: int, side: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(*convolution(before, after, side, stride), nn.ReLU(inplace=True))


class Bottleneck(nn.Module):  # type: ignore[misc]
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        after = 4 * width
        self.branch = nn.Sequential(
            activated(before, width, 1),
            activated(width, width, 3, stride),
            *convolution(width, after, 1),
        )
        self.shortcut = nn.Sequential(*convolution(before, after, 1, stride) * (before != after))

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x).add_(self.shortcut(x)).relu_()


def resnet(depths: tuple[int, ...] = (3, 4, 6, 3), width: int = 64) -> nn.Sequential:
    """ResNet-50, from RGB images to 1,000 logits."""
    blocks = [activated(3, width, 7, 2), nn.MaxPool2d(3, 2, 1)]
    before = width
    for stage, depth in enumerate(depths):
        for block in range(depth):
            blocks.append(Bottleneck(before, width << stage, 2 if stage and not block else 1))
            before = 4 * width << stage
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(before, 1000))
    return nn.Sequential(*blocks, head)


class OnTop(nn.Module):  # type: ignore[misc]
    """A block of a U-Net, whose state is a stack: the skip connections, then the current map."""

    def __init__(self, layer: nn.Module, pushes: bool = False, joins: bool = False) -> None:
        super().__init__()
        self.layer, self.pushes, self.joins = layer, pushes, joins

    def forward(self, state: Tensor | tuple[Tensor, ...]) -> Tensor | tuple[Tensor, ...]:
        stack = list(state) if isinstance(state, tuple) else [state]
        top = self.layer(stack[-1] if self.pushes else stack.pop())
        if self.joins:
            top = torch.cat([stack.pop(), top], dim=1)
        return (*stack, top) if stack else top


def unet(levels: int = 4, width: int = 64) -> nn.Sequential:
    """With padding and batch norm, from RGB images to 2 logits a pixel."""

    def pair(before: int, after: int) -> list[OnTop]:
        return [OnTop(activated(before, after, 3)), OnTop(activated(after, after, 3))]

    widths = [width << level for level in range(levels)]
    blocks = pair(3, width)
    for narrow in widths:
        blocks += [OnTop(nn.MaxPool2d(2), pushes=True), *pair(narrow, 2 * narrow)]
    for narrow in reversed(widths):
        upsample = nn.ConvTranspose2d(2 * narrow, narrow, 2, stride=2)
        blocks += [OnTop(upsample, joins=True), *pair(2 * narrow, narrow)]
    return nn.Sequential(*blocks, nn.Conv2d(width, 2, 1))
