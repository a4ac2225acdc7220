"""The stock trainer's loop, with its arithmetic in two steps: one trains, and one evaluates."""

import functools
import os
import shutil
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
import transformers
from torch import Tensor
from transformers.trainer import SCHEDULER_NAME, TRAINING_ARGS_NAME
from transformers.trainer_pt_utils import find_batch_size

from ... import gather, parallelize
from ..._options import Keywords
from ..._torch.state import lazy
from . import _batches
from ._arguments import adapt
from ._saving import save_pretrained
from ._work import Batch, Work, train

_STATE_FOLDER = "shoal"
_SEEING_GRADIENTS = "on_pre_optimizer_step", "on_optimizer_step"


class Trainer(transformers.Trainer):
    """Takes what `transformers.Trainer` takes, and the options of `shoal.parallelize`."""

    def __init__(self, model: Any = None, args: Any = None, *more: Any, **named: Any) -> None:
        given: Any = {name: named.pop(name) for name in Keywords.__annotations__ if name in named}
        args, options = adapt(args or transformers.TrainingArguments("tmp_trainer"), given)
        self.step = parallelize(train, **options)
        """The training step, for its `plan`, `load` and `compile_count`."""
        self._evaluation = parallelize(super().prediction_step, **options)
        self._norm: Tensor | None = None
        self._work: Work | None = None
        super().__init__(model, args, *more, **named)

    def create_accelerator_and_postprocess(self) -> None:
        super().create_accelerator_and_postprocess()
        # Accelerate then adds mixed precision, but no DistributedDataParallel.
        prepare = functools.partial(self.accelerator.prepare_model, device_placement=False)
        self.accelerator.prepare_model = lambda model, **_: prepare(model, evaluation_mode=True)

    def _move_model_to_device(self, model: Any, device: torch.device) -> None:
        for tensor in (*model.parameters(), *model.buffers()):
            if not tensor.is_meta:
                lazy.move(tensor, device)

    def _has_one_program(self) -> bool:
        """Whether the update can join the backward pass, since nobody looks in between."""
        base = transformers.TrainerCallback
        return type(self).training_step is Trainer.training_step and all(
            getattr(type(each), name, None) is getattr(base, name)
            for each in self.callback_handler.callbacks
            for name in _SEEING_GRADIENTS
        )

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Tensor:
        model.train()
        self.optimizer.train()
        is_scaled = self.loss_is_scaled_for_ga
        if is_scaled is None:
            counts = self.model_accepts_loss_kwargs and num_items_in_batch is not None
            is_scaled = counts or self.compute_loss_func is not None
        period = self.args.torch_empty_cache_steps
        if period and self.state.global_step % period == 0:
            torch.cuda.empty_cache()
        divisor = 1 if is_scaled else self.current_gradient_accumulation_steps
        batch = Batch(dict(self._prepare_inputs(inputs)), num_items_in_batch, divisor)
        finishes = self.accelerator.sync_gradients and self._has_one_program()
        return self._call(batch, finishes, finishes)

    def _call(self, batch: Batch | None, clips: bool, updates: bool) -> Tensor | None:
        self._work = work = self._work or Work(self)
        scale = work.scaler and updates and work.scaler.get_scale()
        loss, self._norm = self.step(
            self.model, self.optimizer.optimizer, work, batch, clips, updates
        )
        if scale:
            self.optimizer._is_overflow = work.scaler.get_scale() < scale
        return loss

    def _clip_grad_norm(self, model: Any) -> Tensor | None:
        if not self._has_one_program():
            self._call(None, clips=True, updates=False)
        return self._norm

    def _get_grad_norm(self, model: Any, grad_norm: Tensor | None = None) -> Tensor | None:
        return self._clip_grad_norm(model) if grad_norm is None else grad_norm

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        @functools.wraps(self.optimizer.step)
        def update() -> None:
            # The scheduler would warn otherwise.
            self.optimizer._opt_called = True
            if not self._has_one_program():
                self._call(None, clips=False, updates=True)

        with mock.patch.object(self.optimizer, "step", update):
            super()._run_epoch(*args, **kwargs)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        self._work = None
        return super().train(*args, **kwargs)

    def _as_part(self, batch: Any) -> dict[str, Any]:
        batch = _batches.without_repeats(batch, self.accelerator)
        tokenizer = getattr(self.data_collator, "tokenizer", None) or self.processing_class
        return _batches.padded_alike(batch, self.accelerator, tokenizer)

    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: Any
    ) -> Any:
        if self.args.world_size == 1:
            return super().get_batch_samples(epoch_iterator, num_batches, device)
        batches, count = super().get_batch_samples(
            map(self._as_part, epoch_iterator), num_batches, device
        )
        return batches, count if count is None else self.accelerator.reduce(count, "sum")

    def prediction_step(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        inputs = dict(self._prepare_inputs(inputs))
        if self.args.world_size == 1:
            return self._evaluation(model, inputs, *args, **kwargs)
        results = self._evaluation(model, self._as_part(inputs), *args, **kwargs)
        return _batches.own_rows(results, find_batch_size(inputs), self.args.process_index)

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        folder = output_dir or self.args.output_dir
        save_pretrained(self.model, folder, self.args.should_save)
        if self.args.should_save:
            if tokenizer := self.processing_class or getattr(self.data_collator, "tokenizer", None):
                tokenizer.save_pretrained(folder)
            torch.save(self.args, os.path.join(folder, TRAINING_ARGS_NAME))
        self.accelerator.wait_for_everyone()

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        """In the stock files, unless that would gather the state of a whole model."""
        state = [
            x
            for each in self.optimizer.state.values()
            for x in each.values()
            if isinstance(x, Tensor)
        ]
        if hasattr(self.model, "peft_config") or not any(map(lazy.resident_of, state)):
            gather(state)
            super()._save_optimizer_and_scheduler(output_dir)
            return
        folder = os.path.join(output_dir, _STATE_FOLDER)
        if self.args.should_save:
            # The trainer has just replaced the weights that went with it.
            shutil.rmtree(folder, ignore_errors=True)
        self.step.save(folder)
        if self.args.should_save:
            torch.save(self.lr_scheduler.state_dict(), os.path.join(output_dir, SCHEDULER_NAME))

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if checkpoint is None or not os.path.isdir(
            folder := os.path.join(checkpoint, _STATE_FOLDER)
        ):
            super()._load_optimizer_and_scheduler(checkpoint)
            return
        self.step.load(folder, self.model, self.optimizer.optimizer)
        schedule = torch.load(os.path.join(checkpoint, SCHEDULER_NAME), weights_only=True)
        self.lr_scheduler.load_state_dict(schedule)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        if hasattr(self.model, "peft_config"):
            super()._load_from_checkpoint(resume_from_checkpoint, model)
        else:
            self.step.load(resume_from_checkpoint, self.model)

    def _load_best_model(self) -> None:
        self._load_from_checkpoint(self.state.best_model_checkpoint)


class Seq2SeqTrainer(Trainer, transformers.Seq2SeqTrainer):
    """With `predict_with_generate`, it evaluates in eager mode on gathered weights."""

    def prediction_step(
        self, model: Any, inputs: Any, prediction_loss_only: bool, **kwargs: Any
    ) -> Any:
        if prediction_loss_only or not self.args.predict_with_generate:
            return super().prediction_step(model, inputs, prediction_loss_only, **kwargs)
        # Processes would otherwise fetch each weight at a moment of their own.
        return transformers.Seq2SeqTrainer.prediction_step(
            self, gather(model), inputs, False, **kwargs
        )
