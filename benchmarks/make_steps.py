"""Write the benchmarks' steps into a folder. Needs jax and optax; only shapes are traced."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax

Tree = Any
OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(3e-4))


@dataclass(frozen=True)
class Decoder:
    """GPT-2's shapes, or with `is_llama` Llama's: a gated MLP, bf16 and recomputed layers."""

    vocabulary: int
    width: int
    hidden: int
    heads: int
    key_heads: int
    layers: int
    batch: int
    tokens: int
    is_llama: bool = False

    def parameter_shapes(self) -> Tree:
        def floats(*shape: int) -> jax.ShapeDtypeStruct:
            return jax.ShapeDtypeStruct(shape, jnp.float32)

        width, keys = self.width, self.width // self.heads * self.key_heads
        layer = {name: floats(width) for name in ("attention_gain", "mlp_gain")}
        layer |= {"q": floats(width, width), "k": floats(width, keys), "v": floats(width, keys)}
        layer |= {"out": floats(width, width), "up": floats(width, self.hidden)}
        layer["down"] = floats(self.hidden, width)
        top = {"embedding": floats(self.vocabulary, width), "final_gain": floats(width)}
        if self.is_llama:
            layer["gate"] = floats(width, self.hidden)
            top["head"] = floats(self.vocabulary, width)
        return top | {"layers": [layer] * self.layers}

    def apply_layer(self, layer: Tree, x: jax.Array) -> jax.Array:
        y = normalize(x, layer["attention_gain"])
        head_shape = (self.batch, self.tokens, -1, self.width // self.heads)
        q, k, v = ((y @ layer[name]).reshape(head_shape) for name in "qkv")
        x += jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ layer["out"]
        y = normalize(x, layer["mlp_gain"])
        up = y @ layer["up"]
        hidden = jax.nn.silu(y @ layer["gate"]) * up if self.is_llama else jax.nn.gelu(up)
        return x + hidden @ layer["down"]

    def loss(self, parameters: Tree, text: jax.Array) -> jax.Array:
        apply_layer = self.apply_layer
        if self.is_llama:
            parameters = jax.tree.map(lambda p: p.astype(jnp.bfloat16), parameters)
            apply_layer = jax.checkpoint(apply_layer)
        x = parameters["embedding"][text[:, :-1]]
        for layer in parameters["layers"]:
            x = apply_layer(layer, x)
        head = parameters.get("head", parameters["embedding"])
        logits = (normalize(x, parameters["final_gain"]) @ head.T).astype(jnp.float32)
        return optax.softmax_cross_entropy_with_integer_labels(logits, text[:, 1:]).mean()

    def export(self) -> str:
        def step(parameters: Tree, state: Tree, text: jax.Array) -> Tree:
            loss, gradients = jax.value_and_grad(self.loss)(parameters, text)
            updates, state = OPTIMIZER.update(gradients, state, parameters)
            return optax.apply_updates(parameters, updates), state, loss

        parameters = self.parameter_shapes()
        text = jax.ShapeDtypeStruct((self.batch, self.tokens + 1), jnp.int32)
        state = jax.eval_shape(OPTIMIZER.init, parameters)
        lowered = jax.jit(step, donate_argnums=(0, 1)).lower(parameters, state, text)
        return str(lowered.as_text())


def normalize(x: jax.Array, gain: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5) * (1 + gain)


NARROW = Decoder(1024, 128, 512, heads=4, key_heads=4, layers=12, batch=8, tokens=64)
STEPS = {
    "gpt2_124m": Decoder(50257, 768, 3072, heads=12, key_heads=12, layers=12, batch=4, tokens=128),
    "gpt_depth_12": NARROW,
    "gpt_depth_120": replace(NARROW, layers=120),
    "llama_70b": Decoder(128256, 8192, 28672, 64, 8, 80, batch=1024, tokens=2048, is_llama=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, decoder in STEPS.items():
        (folder / f"{name}.mlir").write_text(decoder.export())


if __name__ == "__main__":
    main()
