"""Write step.mlir: one AdamW step of a small byte-level GPT, for one device.

Needs jax and optax (the committed file is from 0.10.2 and 0.2.8). Nothing here knows of ranks.
"""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax

VOCABULARY, WIDTH, HEADS, LAYERS = 256, 64, 4, 2
BATCH, CONTEXT = 16, 64

Tree = Any
RATE = optax.linear_schedule(3e-4, 3e-3, transition_steps=20)
OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(RATE, b2=0.95, eps=1e-6))


def parameter_shapes() -> Tree:
    def floats(*shape: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(shape, jnp.float32)

    layer = {
        "attention_gain": floats(WIDTH),
        "qkv": floats(WIDTH, 3 * WIDTH),
        "attention_out": floats(WIDTH, WIDTH),
        "mlp_gain": floats(WIDTH),
        "mlp_in": floats(WIDTH, 4 * WIDTH),
        "mlp_out": floats(4 * WIDTH, WIDTH),
    }
    return {
        "embedding": floats(VOCABULARY, WIDTH),
        "position": floats(CONTEXT, WIDTH),
        "layers": [layer] * LAYERS,
        "final_gain": floats(WIDTH),
    }


def normalize(x: jax.Array, gain: jax.Array) -> jax.Array:
    # A gain counts from 1, so that every parameter can start as a small random number.
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5) * (1 + gain)


def attend(layer: Tree, x: jax.Array) -> jax.Array:
    q, k, v = (
        part.reshape(BATCH, CONTEXT, HEADS, -1) for part in jnp.split(x @ layer["qkv"], 3, -1)
    )
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / (WIDTH // HEADS) ** 0.5
    weights = jax.nn.softmax(jnp.where(jnp.tri(CONTEXT, dtype=bool), scores, -1e9))
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(x.shape) @ layer["attention_out"]


def loss_of(parameters: Tree, text: jax.Array) -> jax.Array:
    """The cross-entropy of predicting each byte of the text from those before it."""
    tokens = text.astype(jnp.int32)
    x = parameters["embedding"][tokens[:, :-1]] + parameters["position"]
    for layer in parameters["layers"]:
        x += attend(layer, normalize(x, layer["attention_gain"]))
        x += jax.nn.gelu(normalize(x, layer["mlp_gain"]) @ layer["mlp_in"]) @ layer["mlp_out"]
    logits = normalize(x, parameters["final_gain"]) @ parameters["embedding"].T
    return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:]).mean()


def step(text: jax.Array, parameters: Tree, optimizer_state: Tree) -> dict[str, Tree]:
    loss, gradients = jax.value_and_grad(loss_of)(parameters, text)
    updates, optimizer_state = OPTIMIZER.update(gradients, optimizer_state, parameters)
    return {"loss": loss, "state": (optax.apply_updates(parameters, updates), optimizer_state)}


def main() -> None:
    text = jax.ShapeDtypeStruct((BATCH, CONTEXT + 1), jnp.uint8)
    parameters = parameter_shapes()
    optimizer_state = jax.eval_shape(OPTIMIZER.init, parameters)
    # Donating an argument tells Shoal that a result replaces it.
    lowered = jax.jit(step, donate_argnums=(1, 2)).lower(text, parameters, optimizer_state)
    Path(__file__).with_name("step.mlir").write_text(lowered.as_text())


if __name__ == "__main__":
    main()
