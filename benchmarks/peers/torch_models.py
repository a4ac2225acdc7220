"""The benchmarks' models in PyTorch. Each has `blocks`, and returns its loss."""

import torch
import workloads
from torch import Tensor, nn
from torch.nn import functional
from workloads import GPT2, LLAMA, SMALL_WIDTH


def attend(qkv: list[Tensor]) -> Tensor:
    return functional.scaled_dot_product_attention(*qkv, is_causal=True).transpose(1, 2).flatten(2)


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


class Gpt2Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width, hidden = GPT2.width, GPT2.hidden
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(x)).chunk(3, -1)
        x = x + self.out(attend([split_heads(each, GPT2.heads) for each in qkv]))
        return x + self.down(functional.gelu(self.up(self.norm2(x)), approximate="tanh"))


class Gpt2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(GPT2.vocabulary, GPT2.width)
        self.positions = nn.Embedding(workloads.GPT2_POSITIONS, GPT2.width)
        self.blocks = nn.Sequential(*(Gpt2Block() for _ in range(GPT2.layers)))
        self.norm = nn.LayerNorm(GPT2.width)

    def forward(self, ids: Tensor, labels: Tensor) -> Tensor:
        x = self.blocks(self.tokens(ids) + self.positions.weight[: ids.shape[1]])
        logits = functional.linear(self.norm(x), self.tokens.weight)
        return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


def rotate(x: Tensor) -> Tensor:
    half = x.shape[-1] // 2
    angles = torch.arange(LLAMA.tokens)[:, None] * 10000 ** (-torch.arange(half) / half)
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


class LlamaBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width, hidden = LLAMA.width, LLAMA.hidden
        self.norm1, self.norm2 = nn.RMSNorm(width, 1e-5), nn.RMSNorm(width, 1e-5)
        self.q, self.k, self.v, self.out = (nn.Linear(width, width, bias=False) for _ in range(4))
        self.gate, self.up = (nn.Linear(width, hidden, bias=False) for _ in range(2))
        self.down = nn.Linear(hidden, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm1(x)
        q, k, v = (split_heads(each(y), LLAMA.heads) for each in (self.q, self.k, self.v))
        x = x + self.out(attend([rotate(q), rotate(k), v]))
        y = self.norm2(x)
        return x + self.down(functional.silu(self.gate(y)) * self.up(y))


class Llama(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(LLAMA.vocabulary, LLAMA.width)
        self.blocks = nn.Sequential(*(LlamaBlock() for _ in range(LLAMA.layers)))
        self.norm = nn.RMSNorm(LLAMA.width, 1e-5)
        self.head = nn.Linear(LLAMA.width, LLAMA.vocabulary, bias=False)

    def forward(self, ids: Tensor, labels: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            logits = self.head(self.norm(self.blocks(self.tokens(ids))))
        return functional.cross_entropy(logits.float().flatten(0, 1), labels.flatten())


def convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    filters = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(filters, nn.BatchNorm2d(outputs))


class ResNetBlock(nn.Module):
    def __init__(self, features: int, stride: int) -> None:
        super().__init__()
        self.first = convolution(features // stride, features, 3, stride)
        self.second = convolution(features, features, 3, 1)
        self.skip = convolution(features // 2, features, 1, 2) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu()) + self.skip(x)).relu()


class ResNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(3, 64, 7, 2)
        self.blocks = nn.Sequential(*(ResNetBlock(*each) for each in workloads.RESNET_BLOCKS))
        self.head = nn.Linear(512, workloads.RESNET_CLASSES)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        x = self.blocks(functional.max_pool2d(self.stem(images).relu(), 3, 2, 1))
        return functional.cross_entropy(self.head(x.mean((2, 3))), labels)


class SmallBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(SMALL_WIDTH), nn.Linear(SMALL_WIDTH, SMALL_WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mix(self.norm(x)).tanh()


class Small(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(SmallBlock() for _ in range(workloads.SMALL_LAYERS)))

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self.blocks(x), labels)


def make_model(workload: str) -> nn.Module:
    kinds = {"gpt2": Gpt2, "llama": Llama, "resnet": ResNet, "small": Small}
    model: nn.Module = kinds[workload.partition("-")[0]]()
    for name, parameter in model.named_parameters():
        parameter.data = torch.from_numpy(workloads.first_weight(name, tuple(parameter.shape)))
    return model
