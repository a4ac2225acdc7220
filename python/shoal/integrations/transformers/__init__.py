"""Hugging Face's trainers, on Shoal's ranks. docs/trainers.md has the details."""

from ._saving import save_pretrained
from ._trainer import Seq2SeqTrainer, Trainer

__all__ = ["Seq2SeqTrainer", "Trainer", "save_pretrained"]
