"""The training step's Python. It can be skipped only if it reaches none of the loop's state."""

import dataclasses
import functools
import math
import types
from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch import Tensor

_FOR_THE_LOSS = "label_smoother", "compute_loss_func", "model_accepts_loss_kwargs"
_OF_THE_LOSS = "compute_loss", "compute_loss_context_manager", "autocast_smart_context_manager"


class Work:
    """What the step needs of a trainer."""

    def __init__(self, trainer: Any) -> None:
        self.limit = trainer.args.max_grad_norm if trainer.args.max_grad_norm > 0 else math.inf
        self.scaler = trainer.accelerator.scaler
        stock = transformers.Trainer
        self.compute_loss: Callable[..., Tensor] = functools.partial(_own_loss, trainer)
        if all(
            getattr(getattr(trainer, name), "__func__", None) is getattr(stock, name)
            for name in _OF_THE_LOSS
        ):
            view = types.SimpleNamespace(
                accelerator=types.SimpleNamespace(unwrap_model=lambda model: model),
                args=types.SimpleNamespace(average_tokens_across_devices=False),
                **{name: getattr(trainer, name) for name in _FOR_THE_LOSS},
            )
            self.compute_loss = functools.partial(stock.compute_loss, view)


@dataclasses.dataclass
class Batch:
    inputs: dict[str, Any]
    # The labels in all batches up to the next update, if the loss is a mean over those.
    item_count: Tensor | None
    # Otherwise, how many batches those are.
    divisor: int


def _own_loss(trainer: Any, *args: Any, **kwargs: Any) -> Tensor:
    with trainer.compute_loss_context_manager():
        return trainer.compute_loss(*args, **kwargs)


def train(
    model: Any,
    optimizer: Any,
    work: Work,
    batch: Batch | None = None,
    clips: bool = False,
    updates: bool = False,
) -> tuple[Tensor | None, Tensor | None]:
    """Gives the loss, and the gradients' norm."""
    loss = norm = None
    if batch is not None:
        loss = work.compute_loss(model, dict(batch.inputs), num_items_in_batch=batch.item_count)
        loss = loss / batch.divisor if batch.divisor > 1 else loss
        (work.scaler.scale(loss) if work.scaler else loss).backward()
    if clips:
        if work.scaler:
            work.scaler.unscale_(optimizer)
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), work.limit)
    if updates and work.scaler:
        work.scaler.step(optimizer)
        work.scaler.update()
    elif updates:
        optimizer.step()
    if clips and updates:
        model.zero_grad()
    return loss, norm
