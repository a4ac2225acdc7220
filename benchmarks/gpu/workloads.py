"""Four training steps of the sizes that people run on one H100, written as they write them.

A tiny one has toy sizes, and one layer unless it is deep.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Workload(NamedTuple):
    model: nn.Module
    batch: dict[str, Tensor]
    loss: Callable[[Any, dict[str, Tensor]], Tensor]


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(x)).chunk(3, -1)
        q, k, v = (each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in qkv)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(self.norm2(x)), approximate="tanh"))


class Gpt2(nn.Module):
    def __init__(self, vocabulary: int, width: int, heads: int, layers: int, tokens: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, width)
        self.positions = nn.Parameter(0.02 * torch.randn(tokens, width))
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(layers)))
        self.norm = nn.LayerNorm(width)
        nn.init.normal_(self.tokens.weight, std=0.02)

    def forward(self, ids: Tensor, labels: Tensor) -> Tensor:
        x = self.norm(self.blocks(self.tokens(ids) + self.positions[: ids.shape[1]]))
        logits = functional.linear(x, self.tokens.weight)
        return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


def gpt2(tiny: bool, is_deep: bool = False) -> Workload:
    """GPT-2 124M with its real vocabulary, which 8 does not divide; 16 x 1,024 tokens."""
    vocabulary, rows, tokens = (101, 2, 16) if tiny else (50257, 16, 1024)
    model = Gpt2(vocabulary, *((32, 2, 12 if is_deep else 1) if tiny else (768, 12, 12)), tokens)
    text = torch.randint(vocabulary, (rows, tokens + 1))
    batch = {"ids": text[:, :-1].contiguous(), "labels": text[:, 1:].contiguous()}
    return Workload(model, batch, lambda model, batch: model(**batch))


def llama(tiny: bool, is_deep: bool = False) -> Workload:
    """transformers' Llama in the shape of Llama 3.2 1B; 4 x 2,048 tokens."""
    import transformers

    sizes = (101, 32, 64, 16 if is_deep else 1, 4, 2) if tiny else (128256, 2048, 8192, 16, 32, 8)
    names = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads"
    config = transformers.LlamaConfig(
        **dict(zip([*names.split(), "num_key_value_heads"], sizes, strict=True)),
        tie_word_embeddings=True,
        use_cache=False,
    )
    model = transformers.LlamaForCausalLM(config)
    ids = torch.randint(sizes[0], (2, 16) if tiny else (4, 2048))
    return Workload(
        model, {"input_ids": ids, "labels": ids.clone()}, lambda model, batch: model(**batch).loss
    )


def bert(tiny: bool, is_deep: bool = False) -> Workload:
    """transformers' BERT-base classifier, with dropout and padded rows; 64 x 512 tokens."""
    import transformers

    small = {
        "hidden_size": 32,
        "num_hidden_layers": 12 if is_deep else 1,
        "num_attention_heads": 2,
        "intermediate_size": 64,
    }
    model = transformers.BertForSequenceClassification(
        transformers.BertConfig(**small if tiny else {})
    )
    rows, tokens = (2, 16) if tiny else (64, 512)
    mask = torch.arange(tokens) < torch.randint(tokens // 2, tokens + 1, (rows, 1))
    ids = torch.randint(1000, 30000, (rows, tokens)) * mask
    batch = {"input_ids": ids, "attention_mask": mask.long(), "labels": torch.randint(2, (rows,))}
    return Workload(model, batch, lambda model, batch: model(**batch).loss)


def resnet(tiny: bool, is_deep: bool = False) -> Workload:
    """torchvision's ResNet-50, channels last; 256 images of 224 x 224."""
    import torchvision

    model = (torchvision.models.resnet18 if tiny and not is_deep else torchvision.models.resnet50)()
    model = model.to(memory_format=torch.channels_last)
    rows, pixels = (4, 32) if tiny else (256, 224)
    images = torch.randn(rows, 3, pixels, pixels).to(memory_format=torch.channels_last)
    batch = {"images": images, "labels": torch.randint(1000, (rows,))}

    def loss(model: Any, batch: dict[str, Tensor]) -> Tensor:
        return functional.cross_entropy(model(batch["images"]), batch["labels"])

    return Workload(model, batch, loss)


WORKLOADS = {"gpt2": gpt2, "llama": llama, "bert": bert, "resnet": resnet}


def make_step(
    loss_of: Callable[[Any, dict[str, Tensor]], Tensor], device: str, autocasts: bool = True
) -> Any:
    """With bf16 autocast and a clipped gradient."""

    def train(model: nn.Module, optimizer: Any, batch: dict[str, Tensor]) -> Tensor:
        with torch.autocast(device, torch.bfloat16, enabled=autocasts):
            loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return train
