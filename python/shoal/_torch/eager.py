"""Lets real tensors be real for a moment while a step is being recorded."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from . import private


@contextmanager
def unobserved() -> Iterator[None]:
    """An observer of the step's Python would only slow Shoal's own down."""
    observer = sys.getprofile()
    if not getattr(observer, "is_observer", False):
        yield
        return
    sys.setprofile(None)
    try:
        yield
    finally:
        sys.setprofile(observer)


@contextmanager
def outside_trace() -> Iterator[None]:
    with (
        unobserved(),
        private.modes_off(),
        private.functions_off(),
        private.autocast_off(),
        private.excluding_key(private.DispatchKey.Python, False),
        torch.no_grad(),
    ):
        yield
