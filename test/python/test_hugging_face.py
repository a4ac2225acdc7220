"""Recipes with `transformers`, PEFT and Accelerate in a step of one's own."""

import copy
from unittest import mock

import accelerate
import peft
import pytest
import shoal
import torch
import transformers
from hugging_face import collate, fit, make, rows, with_lora
from shoal._checkpoint import InFile
from shoal._torch.state import lazy
from shoal.integrations.transformers import save_pretrained
from torch.nn.attention import flex_attention as flex
from torch_steps import assert_as_eager, assert_same

BATCH = collate(rows(5))


def train(step, model, count=2):
    optimizer = torch.optim.SGD([each for each in model.parameters() if each.requires_grad], 0.1)
    return [step(model, optimizer, BATCH) for _ in range(count)], model.state_dict()


def test_accelerates_optimizer_with_accumulation():
    def run(wrap):
        accelerator, model = accelerate.Accelerator(cpu=True, gradient_accumulation_steps=2), make()
        model, optimizer = accelerator.prepare(
            model, torch.optim.AdamW(model.parameters(), eps=1e-5)
        )

        @wrap
        def step(batch):
            with accelerator.accumulate(model):
                accelerator.backward(model(**batch).loss)
                optimizer.step()
                optimizer.zero_grad()

        for _ in range(4):
            step(BATCH)
        return model.state_dict()

    assert_same(run(shoal.parallelize(ranks=2)), run(lambda step: step))


@pytest.mark.parametrize("reentrant", [False, True])
def test_experts_under_checkpointing(reentrant):
    def run(step):
        model = make("mixtral", num_local_experts=4)
        model.gradient_checkpointing_enable({"use_reentrant": reentrant})
        return train(step, model)

    assert len(assert_as_eager(run, fit)._last.programs) == 1


def test_generate_between_steps(in_shards):
    def run(step):
        model, tokens = make(), []
        for _ in range(2):
            train(step, model.train(), 1)
            tokens.append(model.eval().generate(BATCH["input_ids"][:2, :4], max_new_tokens=3))
        return tokens, model.state_dict()

    assert assert_as_eager(run, fit).compile_count == 1


@pytest.mark.filterwarnings("ignore:flex_attention called without")
@pytest.mark.parametrize("compiled", [False, True])
def test_flex_attention(compiled):
    def written_out(x, slopes):
        at = torch.arange(8)
        scores = x @ x.mT / 4 + slopes[:, None, None] * (at - at[:, None])
        return scores.where(at[:, None] >= at, -torch.inf).softmax(-1) @ x

    def flexible(x, slopes):
        mask = flex.create_block_mask(lambda b, h, q, k: q >= k, None, None, 8, 8, "cpu")
        attend = torch.compile(flex.flex_attention) if compiled else flex.flex_attention
        return attend(x, x, x, lambda score, b, h, q, k: score + slopes[h] * (k - q), mask)

    # On CPUs, PyTorch refuses its gradient. test/cuda has that.
    @torch.no_grad()
    def step(attend, layer, x, slopes):
        return attend(layer(x), slopes)

    given = torch.nn.Linear(16, 16), torch.randn(3, 2, 8, 16), torch.rand(2)
    assert_same(shoal.parallelize(step, ranks=2)(flexible, *given), step(written_out, *given))


def test_a_library_model_with_flex_attention():
    model = make(hidden_size=32)
    flexible = copy.deepcopy(model)
    flexible.set_attn_implementation("flex_attention")
    evaluate = torch.no_grad()(lambda model, batch: model(**batch).loss)
    assert_same(shoal.parallelize(evaluate, ranks=2)(flexible, BATCH), evaluate(model, BATCH))


def abstract(kind="llama", **more):
    with torch.device("meta"):
        return make(kind, **more)


def loaded(folder, model):
    step = shoal.parallelize(fit, ranks=3, strategy="fsdp")
    step.load(folder, model)
    return step


@pytest.mark.parametrize("kind", ["llama", "mixtral"])
def test_files_of_other_names_and_floats_are_read_in_parts(kind, tmp_path, in_shards):
    make(kind).bfloat16().save_pretrained(tmp_path, max_shard_size="4KB")
    want = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32)
    model, sizes, read_box = abstract(kind), [], InFile.read_box

    def noting(file, box):
        sizes.append((part := read_box(file, box)).size)
        return part

    with mock.patch.object(InFile, "read_box", noting):
        assert_same(train(loaded(tmp_path, model), model), train(fit, want.train()))
    assert sum(sizes) == want.num_parameters()
    assert max(sizes) < want.lm_head.weight.numel()


def test_pickled_files_of_a_model_without_its_head(tmp_path):
    body = make().model
    torch.save(body.state_dict(), tmp_path / "pytorch_model.bin")
    model = abstract(head="SequenceClassification")
    with pytest.warns(UserWarning, match="no file holds score.weight"):
        loaded(tmp_path, model)
    assert_same(model.model.state_dict(), body.state_dict())
    assert 0.01 < model.score.weight.std() < 0.04


def test_files_of_another_model_are_refused(tmp_path):
    make().save_pretrained(tmp_path)
    with pytest.raises(shoal.ShoalError, match=r"another model: it lacks model\.layers\.1\."):
        loaded(tmp_path, make(num_hidden_layers=2))


def test_lora_on_weights_from_a_folder(tmp_path, in_shards):
    make().save_pretrained(tmp_path / "base")
    model = with_lora(abstract())
    step = loaded(tmp_path / "base", model)
    want = with_lora(make())
    want.load_state_dict(
        {k: v for k, v in model.named_parameters() if v.requires_grad}, strict=False
    )
    start = copy.deepcopy(want.state_dict())
    optimizer = torch.optim.AdamW(model.parameters(), eps=1e-5)
    its_own = torch.optim.AdamW(want.parameters(), eps=1e-5)
    for _ in range(3):
        assert_same(step(model, optimizer, BATCH), fit(want, its_own, BATCH))
    assert any(not torch.equal(value, start[name]) for name, value in want.state_dict().items())
    assert {each.requires_grad for each in optimizer.state} == {True}
    assert all(lazy.resident_of(each) for each in model.parameters() if not each.requires_grad)

    save_pretrained(model, tmp_path / "adapter")
    assert lazy.resident_of(model.base_model.model.model.norm.weight)
    again = with_lora(make())
    loaded(tmp_path / "adapter", again)
    for each in (again, peft.PeftModel.from_pretrained(make(), tmp_path / "adapter")):
        assert_same(each.state_dict(), want.state_dict())


def test_frozen_weights_take_no_memory_but_their_own():
    model = make(hidden_size=256, intermediate_size=1024)
    frozen = 4 * model.num_parameters()
    model = with_lora(model, r=1)
    step = shoal.parallelize(fit, ranks=1)
    plan = step.plan(model, torch.optim.AdamW(model.parameters()), collate(rows(1)))
    assert frozen < plan.peak_bytes < 1.25 * frozen


@pytest.mark.parametrize("kind", ["gpt2", "mixtral"])
def test_what_is_saved_from_shards_opens(kind, tmp_path, in_shards):
    model = make(kind)
    step = shoal.parallelize(fit, ranks=2, strategy="fsdp")
    step(model, torch.optim.SGD(model.parameters(), 0.1), BATCH)
    save_pretrained(model, tmp_path)
    assert all(map(lazy.resident_of, model.parameters()))
    assert_same(
        transformers.AutoModelForCausalLM.from_pretrained(tmp_path).state_dict(), model.state_dict()
    )
