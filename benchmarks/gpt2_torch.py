"""Print the median seconds of make_steps.py's gpt2_124m step under torch.compile, in plain f32."""

import argparse
import statistics
import time
from typing import Any

import torch
from torch.nn import functional

VOCABULARY, WIDTH, HIDDEN, HEADS, BATCH, TOKENS = 50257, 768, 3072, 12, 4, 128
LAYER: dict[str, tuple[int, ...]] = {
    "attention_gain": (WIDTH,),
    "mlp_gain": (WIDTH,),
    "up": (WIDTH, HIDDEN),
}
LAYER |= {"down": (HIDDEN, WIDTH)} | dict.fromkeys(("q", "k", "v", "out"), (WIDTH, WIDTH))
TOP = {"embedding": (VOCABULARY, WIDTH), "final_gain": (WIDTH,)}
WARM_UP = 3

Weights = dict[str, Any]


def normalize(x: Any, gain: Any) -> Any:
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-5) * (1 + gain)


def loss_of(top: Weights, layers: list[Weights], text: Any) -> Any:
    x = functional.embedding(text[:, :-1], top["embedding"])
    for layer in layers:
        y = normalize(x, layer["attention_gain"])
        q, k, v = ((y @ layer[n]).view(BATCH, TOKENS, HEADS, -1).transpose(1, 2) for n in "qkv")
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + mixed.transpose(1, 2).reshape(x.shape) @ layer["out"]
        up = normalize(x, layer["mlp_gain"]) @ layer["up"]
        x = x + functional.gelu(up, approximate="tanh") @ layer["down"]
    logits = normalize(x, top["final_gain"]) @ top["embedding"].T
    return functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--compiler", default="inductor", help="torch.compile's back end")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args()
    torch.set_default_device(options.device)

    def draw(shapes: dict[str, Any]) -> Weights:
        return {name: (0.02 * torch.randn(s)).requires_grad_() for name, s in shapes.items()}

    top, layers = draw(TOP), [draw(LAYER) for _ in range(options.layers)]
    parameters = [weight for weights in (top, *layers) for weight in weights.values()]
    optimizer = torch.optim.AdamW(parameters, 3e-4, weight_decay=1e-4, fused=True)
    compiled = torch.compile(loss_of, backend=options.compiler)
    text = torch.randint(VOCABULARY, (BATCH, TOKENS + 1))
    seconds = []
    for _ in range(WARM_UP + options.steps):
        start = time.perf_counter()
        loss = compiled(top, layers, text)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        loss.item()  # This waits for the device.
        seconds.append(time.perf_counter() - start)
    print(statistics.median(seconds[WARM_UP:]))


if __name__ == "__main__":
    main()
