"""Fine-tunes Hugging Face's distilgpt2 on a text. Without the two marked lines, on one device."""

import argparse
from pathlib import Path

import shoal  # Shoal
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup


@shoal.parallelize(ranks=2)  # Shoal
def train_step(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, ids: torch.Tensor
) -> torch.Tensor:
    loss = model(input_ids=ids, labels=ids).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name, or a folder")
    parser.add_argument("--text", type=Path, default=Path(__file__).parent / "../../README.md")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--dropout", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--output", help="a folder for the tuned model")
    options = parser.parse_args()

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokens = torch.tensor(tokenizer(options.text.read_text(), verbose=False).input_ids)
    excerpts = tokens.unfold(0, 64, 1)
    model = AutoModelForCausalLM.from_pretrained(options.model).train(options.dropout)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)
    scheduler = get_linear_schedule_with_warmup(optimizer, 2, options.steps)

    for step, rows in enumerate(torch.randint(len(excerpts), (options.steps, 4)), 1):
        loss = train_step(model, optimizer, excerpts[rows])
        scheduler.step()
        print(f"step {step}: loss {loss:.5f}")
    if options.output:
        model.save_pretrained(options.output)
        tokenizer.save_pretrained(options.output)


if __name__ == "__main__":
    main()
