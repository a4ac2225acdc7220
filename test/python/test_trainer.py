"""`shoal.integrations.transformers.Trainer` logs and saves what the stock trainer does."""

import functools
from unittest import mock

import peft
import pytest
import shoal
import torch
import transformers
from hugging_face import logged, make, rows, sum_of_predictions, trainer, with_lora
from shoal._torch.guarding.shortcut import Shortcut
from shoal._torch.state import lazy
from shoal.integrations.transformers import Seq2SeqTrainer, Trainer
from torch_steps import assert_same


def on(ranks, kind=Trainer):
    return functools.partial(kind, ranks=ranks, strategy="fsdp")


class Watcher(transformers.TrainerCallback):
    def __init__(self):
        self.seen = []

    def on_pre_optimizer_step(self, args, state, control, model, **_):
        self.seen.append(model.lm_head.weight.grad.clone())


def test_accumulation_evaluation_and_dynamic_padding(tmp_path):
    def run(kind):
        arguments = {"gradient_accumulation_steps": 2, "eval_strategy": "steps", "eval_steps": 2}
        made = trainer(
            kind,
            make(),
            tmp_path,
            arguments,
            train_dataset=rows(19),
            compute_metrics=sum_of_predictions,
        )
        made.train()
        return logged(made), made.model.state_dict()

    assert_same(run(on(3)), run(transformers.Trainer))


def test_callbacks_see_the_gradients_and_activations_are_recomputed(tmp_path):
    def run(kind):
        watcher, arguments = Watcher(), {"gradient_checkpointing": True, "max_steps": 3}
        made = trainer(kind, make(), tmp_path, arguments, callbacks=[watcher])
        made.train()
        return logged(made), watcher.seen, made.model.state_dict()

    assert_same(run(on(2)), run(transformers.Trainer))


def test_bf16_and_its_python_is_skipped(tmp_path):
    def run(kind, **arguments):
        made = trainer(
            kind, make(), tmp_path, {"num_train_epochs": 2, "learning_rate": 1e-3} | arguments
        )
        made.train()
        return torch.tensor([each["loss"] for each in logged(made) if "loss" in each])

    with mock.patch.object(Shortcut, "take", autospec=True, side_effect=Shortcut.take) as take:
        got = run(on(2), bf16=True)
    assert take.call_count >= 6
    assert_same(got, run(transformers.Trainer, bf16=True), rtol=1e-3)
    assert not torch.equal(got, run(on(2)))


@pytest.mark.parametrize("adapt", [lambda model: model, with_lora], ids=["whole", "lora"])
def test_a_run_resumes_on_other_ranks(adapt, tmp_path, in_shards):
    arguments = {"save_strategy": "steps", "save_steps": 2, "max_steps": 4}
    stock = trainer(
        transformers.Trainer, adapt(make(tie_word_embeddings=True)), tmp_path / "stock", arguments
    )
    stock.train()
    first = trainer(on(2), adapt(make(tie_word_embeddings=True)), tmp_path / "ours", arguments)
    first.train()
    assert lazy.resident_of(dict(first.model.named_parameters()).popitem()[1])
    for folder in ("ours", "stock"):
        resumed = trainer(
            on(3), adapt(make(tie_word_embeddings=True)), tmp_path / "again", arguments
        )
        resumed.train(str(tmp_path / folder / "checkpoint-2"))
        assert_same(
            (logged(resumed), resumed.model.state_dict()), (logged(stock), stock.model.state_dict())
        )
    last = tmp_path / "ours/checkpoint-4"
    if adapt is with_lora:
        opened = peft.PeftModel.from_pretrained(make(tie_word_embeddings=True), last)
    else:
        opened = transformers.AutoModelForCausalLM.from_pretrained(last)
    assert_same(opened.state_dict(), stock.model.state_dict())


def test_the_best_model_comes_back_and_generates(tmp_path, in_shards):
    def run(kind):
        arguments = transformers.Seq2SeqTrainingArguments(
            str(tmp_path),
            use_cpu=True,
            report_to=[],
            optim="sgd",
            learning_rate=0.1,
            max_steps=2,
            **dict.fromkeys(["eval_strategy", "save_strategy"], "steps"),
            **dict.fromkeys(["eval_steps", "save_steps"], 1),
            load_best_model_at_end=True,
            greater_is_better=True,
            predict_with_generate=True,
            generation_max_length=4,
        )
        data = [
            {"input_ids": row["input_ids"], "labels": row["input_ids"]} for row in rows(4, (5, 6))
        ]
        model = make(
            "t5",
            "Seq2SeqLM",
            d_kv=4,
            d_ff=8,
            num_decoder_layers=1,
            dropout_rate=0,
            decoder_start_token_id=0,
        )
        made = kind(model, arguments, train_dataset=data, eval_dataset=data)
        made.train()
        assert made.state.best_model_checkpoint.endswith("checkpoint-1")
        return made.predict(data).predictions, model.state_dict()

    assert_same(run(on(2, Seq2SeqTrainer)), run(transformers.Seq2SeqTrainer))


@pytest.mark.parametrize(
    "given", [{"torch_compile": True}, {"auto_find_batch_size": True}, {"optim": "adamw_8bit"}]
)
def test_an_argument_that_cannot_be_honoured_is_refused_by_name(given, tmp_path):
    with pytest.raises(shoal.ShoalError, match=f"training argument {next(iter(given))}"):
        trainer(Trainer, make(), tmp_path, given)
