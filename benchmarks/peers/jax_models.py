"""The models of torch_models.py in JAX, with the layouts that JAX's users choose."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import workloads
from workloads import GPT2, LLAMA, SMALL_WIDTH

Array = Any


class Layers:
    """Takes weights by name, and notes the shape and layout of those that are missing."""

    def __init__(self, weights: dict[str, Array], statistics: dict[str, Array]) -> None:
        self.weights, self.statistics = weights, dict(statistics)
        self.missing: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {}

    def weight(self, name: str, shape: tuple[int, ...], order: tuple[int, ...] = ()) -> Array:
        order = order or tuple(range(len(shape)))
        if name in self.weights:
            return self.weights[name]
        self.missing[name] = shape, order
        return jnp.zeros(shape).transpose(order)

    def linear(self, name: str, x: Array, outputs: int, has_bias: bool = True) -> Array:
        y = x @ self.weight(f"{name}.weight", (outputs, x.shape[-1]), (1, 0)).astype(x.dtype)
        return y + self.weight(f"{name}.bias", (outputs,)) if has_bias else y

    def scale(self, name: str, x: Array) -> Array:
        shape = x.shape[-1:]
        return x * self.weight(f"{name}.weight", shape) + self.weight(f"{name}.bias", shape)

    def layer_norm(self, name: str, x: Array) -> Array:
        return self.scale(name, jax.nn.standardize(x, epsilon=1e-5))

    def rms_norm(self, name: str, x: Array) -> Array:
        x *= jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5)
        return (x * self.weight(f"{name}.weight", x.shape[-1:])).astype(jnp.bfloat16)

    def convolution(self, name: str, x: Array, outputs: int, size: int, stride: int) -> Array:
        filters = self.weight(f"{name}.0.weight", (outputs, x.shape[-1], size, size), (2, 3, 1, 0))
        layouts, padding = ("NHWC", "HWIO", "NHWC"), [(size // 2, size // 2)] * 2
        x = jax.lax.conv_general_dilated(x, filters, (stride, stride), padding, None, None, layouts)
        seen = jnp.stack([x.mean((0, 1, 2)), x.var((0, 1, 2))])
        self.statistics[name] = 0.9 * self.statistics.get(name, 0) + 0.1 * seen
        return self.scale(f"{name}.1", (x - seen[0]) * jax.lax.rsqrt(seen[1] + 1e-5))


def attend(q: Array, k: Array, v: Array) -> Array:
    return jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(*q.shape[:2], -1)


def split_heads(x: Array, heads: int) -> Array:
    return x.reshape(*x.shape[:2], heads, -1)


def gpt2(layers: Layers, ids: Array) -> Array:
    table = layers.weight("tokens.weight", (GPT2.vocabulary, GPT2.width))
    positions = layers.weight("positions.weight", (workloads.GPT2_POSITIONS, GPT2.width))
    x = table[ids] + positions[: ids.shape[1]]
    for name in (f"blocks.{at}" for at in range(GPT2.layers)):
        qkv = layers.linear(f"{name}.qkv", layers.layer_norm(f"{name}.norm1", x), 3 * GPT2.width)
        mixed = attend(*(split_heads(each, GPT2.heads) for each in jnp.split(qkv, 3, -1)))
        x += layers.linear(f"{name}.out", mixed, GPT2.width)
        up = layers.linear(f"{name}.up", layers.layer_norm(f"{name}.norm2", x), GPT2.hidden)
        x += layers.linear(f"{name}.down", jax.nn.gelu(up), GPT2.width)
    return layers.layer_norm("norm", x) @ table.T


def rotate(x: Array) -> Array:
    half = x.shape[-1] // 2
    angles = jnp.arange(LLAMA.tokens)[:, None, None] * 10000 ** (-jnp.arange(half) / half)
    cos, sin = jnp.cos(angles).astype(x.dtype), jnp.sin(angles).astype(x.dtype)
    a, b = jnp.split(x, 2, -1)
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)


def llama(layers: Layers, ids: Array) -> Array:
    def linear(name: str, x: Array, outputs: int = LLAMA.width) -> Array:
        return layers.linear(name, x, outputs, has_bias=False)

    x = layers.weight("tokens.weight", (LLAMA.vocabulary, LLAMA.width))[ids]
    for name in (f"blocks.{at}" for at in range(LLAMA.layers)):
        y = layers.rms_norm(f"{name}.norm1", x)
        q, k, v = (split_heads(linear(f"{name}.{each}", y), LLAMA.heads) for each in "qkv")
        x += linear(f"{name}.out", attend(rotate(q), rotate(k), v))
        y = layers.rms_norm(f"{name}.norm2", x)
        gate, up = (linear(f"{name}.{each}", y, LLAMA.hidden) for each in ("gate", "up"))
        x += linear(f"{name}.down", jax.nn.silu(gate) * up)
    return linear("head", layers.rms_norm("norm", x), LLAMA.vocabulary).astype(jnp.float32)


def resnet(layers: Layers, images: Array) -> Array:
    x = jax.nn.relu(layers.convolution("stem", images, 64, 7, 2))
    padding = (0, 0), (1, 1), (1, 1), (0, 0)
    x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
    for at, (features, stride) in enumerate(workloads.RESNET_BLOCKS):
        y = jax.nn.relu(layers.convolution(f"blocks.{at}.first", x, features, 3, stride))
        x = layers.convolution(f"blocks.{at}.skip", x, features, 1, 2) if stride > 1 else x
        x = jax.nn.relu(layers.convolution(f"blocks.{at}.second", y, features, 3, 1) + x)
    return layers.linear("head", x.mean((1, 2)), workloads.RESNET_CLASSES)


def small(layers: Layers, x: Array) -> Array:
    for name in (f"blocks.{at}" for at in range(workloads.SMALL_LAYERS)):
        x += jnp.tanh(
            layers.linear(f"{name}.mix", layers.layer_norm(f"{name}.norm", x), SMALL_WIDTH)
        )
    return x


def make_training(workload: str) -> tuple[Callable[..., Any], Any, tuple[Array, Array]]:
    """The step, its first state, and its batch."""
    model = {"gpt2": gpt2, "llama": llama, "resnet": resnet, "small": small}[
        workload.removesuffix("-long")
    ]
    x, y = workloads.make_batch(workload)
    update = optax.adamw(workloads.LEARNING_RATE, weight_decay=workloads.WEIGHT_DECAY)
    if workload == "resnet":
        x = x.transpose(0, 2, 3, 1).copy()
        update = optax.sgd(100 * workloads.LEARNING_RATE, workloads.MOMENTUM)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), update)

    def loss_of(weights: Any, statistics: Any, x: Array, y: Array) -> tuple[Array, Any]:
        layers = Layers(weights, statistics)
        losses = optax.softmax_cross_entropy_with_integer_labels(model(layers, x), y)
        return losses.mean(), layers.statistics

    def step(state: Any, x: Array, y: Array) -> tuple[Any, Array]:
        weights, statistics, moments = state
        gradient_of = jax.value_and_grad(loss_of, has_aux=True)
        (loss, statistics), gradients = gradient_of(weights, statistics, x, y)
        updates, moments = optimizer.update(gradients, moments, weights)
        return (optax.apply_updates(weights, updates), statistics, moments), loss

    probe = Layers({}, {})
    jax.eval_shape(lambda x: model(probe, x), x)
    weights = {
        name: workloads.first_weight(name, shape).transpose(order)
        for name, (shape, order) in probe.missing.items()
    }
    zeros = jax.tree.map(
        lambda each: np.broadcast_to(np.zeros((), each.dtype), each.shape),
        (probe.statistics, jax.eval_shape(optimizer.init, weights)),
    )
    return step, (weights, *zeros), (x, y)
