"""Trains a Flax transformer on the bytes of a text. For one device, drop the import of Shoal and
put `@jax.jit` in the place of its decorator."""

import argparse
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import numpy as np
import optax
import shoal  # Shoal
from flax.training.train_state import TrainState

ROWS, LENGTH, WIDTH = 16, 64, 64


class Transformer(nn.Module):
    @nn.compact
    def __call__(self, tokens: jax.Array) -> jax.Array:
        embed, mask = nn.Embed(256, WIDTH), nn.make_causal_mask(tokens)
        x = embed(tokens) + self.param("positions", nn.initializers.normal(), (LENGTH, WIDTH))
        for _ in range(2):
            x += nn.MultiHeadAttention(4)(nn.LayerNorm()(x), mask=mask)
            x += nn.Dense(WIDTH)(nn.gelu(nn.Dense(4 * WIDTH)(nn.LayerNorm()(x))))
        return embed.attend(nn.LayerNorm()(x))


@shoal.parallelize(ranks=2)  # Shoal
def train_step(state: TrainState, text: jax.Array) -> tuple[TrainState, jax.Array]:
    def loss_of(params: Any) -> jax.Array:
        logits = state.apply_fn(params, text[:, :-1])
        return optax.softmax_cross_entropy_with_integer_labels(logits, text[:, 1:]).mean()

    loss, gradients = jax.value_and_grad(loss_of)(state.params)
    return state.apply_gradients(grads=gradients), loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, default=Path(__file__).parent / "../../README.md")
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()

    text = np.frombuffer(options.text.read_bytes(), np.uint8).astype(np.int32)
    excerpts = np.lib.stride_tricks.sliding_window_view(text, LENGTH + 1)
    model, random = Transformer(), np.random.default_rng(0)
    params = jax.jit(model.init)(jax.random.key(0), excerpts[:1, :-1])
    state = TrainState.create(apply_fn=model.apply, params=params, tx=optax.adamw(3e-3))
    for step in range(1, options.steps + 1):
        state, loss = train_step(state, random.choice(excerpts, ROWS))
        print(f"step {step}: loss {loss:.5f}")


if __name__ == "__main__":
    main()
