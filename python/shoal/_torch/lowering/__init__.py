"""Lowers ATen ops to StableHLO."""

from . import (
    attention,
    creation,
    elementwise,
    indexing,
    norms,
    optimizers,
    products,
    random,
    reductions,
    shapes,
    windows,
)

__all__ = [
    "attention",
    "creation",
    "elementwise",
    "indexing",
    "norms",
    "optimizers",
    "products",
    "random",
    "reductions",
    "shapes",
    "windows",
]
