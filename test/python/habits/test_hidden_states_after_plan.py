"""Looking at the plan must not add a Hugging Face model's capturing hooks twice."""

import torch
import transformers
from harness import judge, sharded


def run(wrap, on, plans):
    torch.manual_seed(0)
    sizes = {"vocab_size": 20, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = transformers.LlamaModel(
        transformers.LlamaConfig(num_hidden_layers=3, initializer_range=0.2, **sizes)
    )
    arguments = model, torch.optim.SGD(model.parameters(), 0.1), torch.randint(20, (6, 5))

    def fit(model, optimizer, ids):
        states = model(ids, output_hidden_states=True).hidden_states
        loss = states[-2 if on else -3].square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item(), len(states)

    step = wrap(fit)
    if plans and wrap is sharded:
        step.plan(*arguments)
    return step(*arguments)


def without_a_plan(wrap, on):
    return run(wrap, on, False)


def after_a_plan(wrap, on):
    return run(wrap, on, True)


test_as_on_one_device = judge(without_a_plan, after_a_plan)
