"""What a step adds to a deque or to a library's object must be there in the next call."""

import collections

import torch
import transformers
from harness import batches, flat, judge, net, train


def queue_of_negatives(wrap, on):
    def fit(model, optimizer, queue, x, y):
        train(model, optimizer, x, y - sum(queue))
        queue.append(y * on)

    model, queue = net(), collections.deque(maxlen=2)
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1), wrap(fit)
    for batch in batches(4):
        step(model, optimizer, queue, *batch)
    return [len(queue), *flat([model[2].bias])]


def key_value_cache(wrap, on):
    """A long text in chunks, each of which attends to those before it."""

    @torch.no_grad()
    def read(model, ids, cache):
        return model(ids, past_key_values=cache if on else None).last_hidden_state

    torch.manual_seed(0)
    sizes = {"vocab_size": 20, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = transformers.LlamaModel(transformers.LlamaConfig(num_hidden_layers=1, **sizes))
    cache, step = transformers.DynamicCache(config=model.config), wrap(read)
    return flat([step(model, ids, cache) for ids in torch.randint(20, (3, 6, 4))])


test_as_on_one_device = judge(queue_of_negatives, key_value_cache)
