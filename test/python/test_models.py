"""Small configurations of public models train as they do in eager PyTorch."""

import copy

import model_sweep
import pytest
import shoal
import torch
import transformers
from torch_steps import assert_same

SIZES = {
    "vocab_size": 50,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "pad_token_id": 0,
}
MODELS = {
    "bert": ("MaskedLM", SIZES),
    "llama": ("CausalLM", SIZES | {"num_key_value_heads": 1}),
    "mixtral": ("CausalLM", SIZES | {"num_key_value_heads": 1, "num_local_experts": 3}),
    "opt": ("CausalLM", SIZES | {"ffn_dim": 8, "word_embed_proj_dim": 16}),
    "t5": ("Seq2SeqLM", SIZES | {"d_kv": 4, "d_ff": 8, "decoder_start_token_id": 0}),
}


def make(name, dropout):
    head, sizes = MODELS[name]
    config = transformers.AutoConfig.for_model(name, **sizes)
    config.update({key: dropout for key in vars(config) if "dropout" in key})
    torch.manual_seed(0)
    return getattr(transformers, f"AutoModelFor{head}").from_config(config).train()


def step(model, optimizer, batch):
    output = model(**batch)
    output.loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return output


def train(step, model):
    model, losses = copy.deepcopy(model), []
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, eps=1e-6)
    torch.manual_seed(1)
    for _ in range(10):
        ids, mask = torch.randint(3, 50, (5, 7)), torch.arange(7) < torch.randint(3, 8, (5, 1))
        batch = {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}
        losses.append(step(model, optimizer, transformers.BatchEncoding(batch)).loss)
    return losses, model.state_dict()


@pytest.mark.parametrize(
    ("name", "strategy"), [("bert", "ddp"), ("llama", "ddp"), *((name, "fsdp") for name in MODELS)]
)
def test_ten_steps_match(name, strategy):
    model = make(name, dropout=0.0)
    parallel = shoal.parallelize(step, ranks=2, strategy=strategy)
    assert_same(train(parallel, model), train(step, model))
    assert list(parallel.plan().report["batch"].values()) == [0, 0, 0]


@pytest.mark.parametrize("name", ["bert", "llama"])
def test_with_dropout_one_rank_and_three_match(name):
    model = make(name, dropout=0.1)
    one, three = (train(shoal.parallelize(step, ranks=n, strategy="fsdp"), model) for n in (1, 3))
    assert_same(three, one)


def test_a_pretrained_model_loads_into_shards(tmp_path):
    model = make("llama", dropout=0.0)
    model.save_pretrained(tmp_path, max_shard_size="4KB")
    abstract = copy.deepcopy(model)
    # Buffers that no checkpoint holds, such as rotary frequencies, need their values.
    for module in abstract.modules():
        for name, parameter in module.named_parameters(recurse=False):
            setattr(module, name, torch.nn.Parameter(parameter.to("meta")))
    parallel = shoal.parallelize(step, ranks=3, strategy="fsdp")
    parallel.load(tmp_path)
    assert_same(train(parallel, abstract), train(step, model))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["speech/wav2vec2", "vision/swin", "timm/test_efficientnet"])
def test_a_slice_of_the_sweep(name):
    assert model_sweep.judge(model_sweep.entries()[name]) == ("one program", "")
