"""Lowers ATen ops to StableHLO."""

from . import creation, elementwise, indexing, norms, products, random, reductions, shapes, windows

__all__ = [
    "creation",
    "elementwise",
    "indexing",
    "norms",
    "products",
    "random",
    "reductions",
    "shapes",
    "windows",
]
