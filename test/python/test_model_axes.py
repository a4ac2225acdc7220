"""Named meshes, pins by name, and what `auto` does under a budget."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import shoal
import torch
import transformers
from jax.sharding import PartitionSpec
from shoal import Replicate, Shard
from torch_steps import assert_same, train, train_step

ROWS, TOKENS, WIDTH, VOCABULARY = 4, 16, 32, 200
MESH = {"data": 2, "model": 2}


def llama(layers=1):
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=96,
        num_hidden_layers=layers,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    return transformers.LlamaForCausalLM(config)


def language_step(model, optimizer, ids):
    loss = model(input_ids=ids, labels=ids).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def arguments(model):
    ids = torch.randint(VOCABULARY, (ROWS, TOKENS), generator=torch.Generator().manual_seed(0))
    return model, torch.optim.SGD(model.parameters(), 0.1, momentum=0.9), ids


def fit(step, model):
    given = arguments(model)
    return [step(*given) for _ in range(2)], model.state_dict()


def placements(plan):
    rows = re.findall(r'\[\d+,"([^"]*)","[^"]*","parameter","([^"]*)"', plan.html())
    return dict(rows)


def activation_sums(plan):
    """Along the model axis, in units of one residual stream."""
    sums = [each for each in plan.report["collectives"] if each["kind"] == "all_reduce"]
    return sum(each["bytes"] * each["count"] for each in sums) / (ROWS * TOKENS * WIDTH * 4)


def test_a_layer_has_megatrons_four_sums_and_no_more():
    step = shoal.parallelize(language_step, mesh={"model": 2}, strategy="ddp")
    one, three = (step.plan(*arguments(llama(layers))) for layers in (1, 3))
    assert {each["kind"] for each in three.report["collectives"]} == {"all_reduce"}
    assert activation_sums(three) - activation_sums(one) == 2 * 4
    # The embedding and the head add one each, and the loss a few numbers for each token.
    assert activation_sums(one) < 4 + 2 + 0.25
    assert (
        placements(one)["model.embed_tokens.weight"]
        == placements(one)["lm_head.weight"]
        == "shard(0)"
    )


def test_pins_by_name_give_the_one_device_answer():
    pins = {"*.q_proj.weight": {"model": Shard(0)}, "*.mlp.*": {"model": Replicate()}}
    step = shoal.parallelize(language_step, mesh=MESH, placements=pins)
    assert_same(fit(step, llama()), fit(language_step, llama()))
    placed = placements(step.plan())
    along_model = {name.split(".")[-2]: text.split(", ", 1)[1] for name, text in placed.items()}
    assert along_model["q_proj"].startswith("shard(0")
    assert along_model["o_proj"].startswith("shard(1")
    assert along_model["up_proj"] == "replicate"


def test_a_checkpoint_leaves_a_model_axis(tmp_path, in_shards):
    step = shoal.parallelize(language_step, mesh=MESH, strategy="fsdp")
    step(*arguments(llama()))
    step.save(tmp_path)
    given, step = arguments(llama()), shoal.parallelize(language_step, ranks=3)
    step.load(tmp_path)
    step(*given)
    assert_same(given[0].state_dict(), fit(language_step, llama())[1])


def test_auto_splits_the_model_when_rows_run_out(in_shards):
    step = shoal.parallelize(language_step, ranks=8, machine="h100")
    with torch.device("meta"):
        config = transformers.LlamaConfig(num_hidden_layers=2, use_cache=False)
        model, ids = transformers.LlamaForCausalLM(config), torch.zeros(1, 4096).long()
    report = step.plan(model, torch.optim.AdamW(model.parameters()), ids).report
    assert (report["mesh_axes"], report["mesh"]) == (["data", "model"], [1, 8])


@pytest.mark.parametrize(
    ("pins", "error", "message"),
    [
        ({"*.wieght": {"model": Shard(0)}}, shoal.ShoalError, "matches no tensor; names are like"),
        ({"0.weight": {"model": Shard(2)}}, shoal.ShoalError, r"0.weight has the shape \[8, 5\]"),
        ({"0.weight": {"modle": Shard(0)}}, ValueError, "did you mean 'model'"),
        ({"0.weight": Shard(0)}, ValueError, "placements must map names"),
    ],
)
def test_bad_pins_are_explained(pins, error, message):
    with pytest.raises(error, match=message):
        train(shoal.parallelize(train_step, mesh=MESH, placements=pins))


def test_jax_constraints_are_pins():
    def make_step(spec):
        def step(w, x):
            y = jnp.tanh(x @ w)
            return w - 0.1 * x.T @ (
                y if spec is None else jax.lax.with_sharding_constraint(y, spec)
            )

        return step

    w, x = jnp.linspace(-1, 1, 48).reshape(6, 8), jnp.linspace(-1, 2, 24).reshape(4, 6)
    sent = []
    for spec in (PartitionSpec("data", None), PartitionSpec(None, None)):
        step = shoal.parallelize(make_step(spec), mesh={"data": 2}, strategy="ddp")
        np.testing.assert_allclose(step(w, x), make_step(None)(w, x), rtol=1e-5, atol=1e-6)
        sent.append({each["kind"] for each in step.plan().report["collectives"]})
    assert "all_gather" in sent[1] - sent[0]


@pytest.mark.parametrize("checkpoints", [False, True])
def test_the_least_budget_draws_the_same_random_numbers(checkpoints):
    def run(**options):
        model = llama(2)
        for layer in model.model.layers:
            layer.mlp = torch.nn.Sequential(layer.mlp, torch.nn.Dropout(0.3))
        if checkpoints:
            model.gradient_checkpointing_enable()
        step = shoal.parallelize(language_step, ranks=1, **options)
        return fit(step, model.train()), step.plan()

    with pytest.raises(shoal.ShoalError, match="no plan fits") as refusal:
        run(memory_budget=1)
    least = int(re.search(r"\((\d+) bytes\)", str(refusal.value))[1])
    (want, roomy), (got, tight) = run(), run(memory_budget=int(1.05 * least))
    assert_same(got, want)
    assert tight.peak_bytes <= 1.05 * least < roomy.peak_bytes
