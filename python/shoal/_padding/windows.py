"""Rules for convolutions and pooling. Once it is neutral, our padding serves as theirs."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from .axes import Axis, is_dense, is_fixed
from .graph import Op, Size, UnpaddableError
from .rewriting import NEEDS_ZEROS, Site, rule
from .writer import Tensor, array


class Slide(NamedTuple):
    """How a window moves along one dimension."""

    dim: int
    result_dim: int
    window: Size
    low: Size
    stride: int
    dilation: int
    window_dilation: int

    def reach(self, count: int, window: int) -> int:
        """How many elements that many windows span."""
        return (count - 1) * self.stride + (window - 1) * self.window_dilation + 1

    def span(self, size: int) -> int:
        return (size - 1) * self.dilation + 1


def layouts_of(op: Op) -> list[list[str]]:
    """Of a convolution's input, kernel and result."""
    found = re.search(r"conv<\[(.*?)\]x\[(.*?)\]->\[(.*?)\]", op.form.attributes)
    if found is None:
        raise UnpaddableError("a convolution does not name its dimensions")
    return [layout.split(", ") for layout in found.groups()]


def _spatial_dims(layout: Sequence[str]) -> list[int]:
    return [layout.index(str(at)) for at in range(len(layout) - 2)]


def slides_of(op: Op) -> list[Slide]:
    settings = op.settings
    if op.name == "convolution":
        dims, in_kernel, result_dims = map(_spatial_dims, layouts_of(op))
        windows, lows = [op.operands[1].shape[dim] for dim in in_kernel], settings
        dilations = "lhs_dilation", "rhs_dilation"
    else:
        dims = result_dims = list(range(len(op.operands[0].shape)))
        windows, lows = list(settings[-len(dims) :]), settings[: -len(dims)]
        dilations = "base_dilations", "window_dilations"
    steps = [op.form.ints(name, [1] * len(dims)) for name in ("window_strides", *dilations)]
    return list(map(Slide, dims, result_dims, windows, lows or [0] * len(dims), *steps))


def _padding(pairs: Sequence[tuple[int, int]]) -> str:
    return f"padding = dense<{[list(pair) for pair in pairs]}> : tensor<{len(pairs)}x2xi64>"


NEEDS_ZEROS["convolution"] = lambda op: op.operands


@rule("convolution")
def _convolution(site: Site) -> Sequence[Tensor]:
    writer, (x, kernel), attributes = site.writer, site.operands, site.op.form.attributes
    layouts, all_axes = layouts_of(site.op), [site.axes(0), site.axes(1), site.result_axes]
    for layout, axes in zip(layouts, all_axes, strict=True):
        site.require(all(is_dense(axes[dim]) for dim in _spatial_dims(layout)))
    for name, letter in [("feature_group_count", "f"), ("batch_group_count", "b")]:
        site.require(site.ints(name, [1]) == [1] or is_fixed(all_axes[0][layouts[0].index(letter)]))
    is_reversed = "true" in attributes
    site.require(not (is_reversed and site.op.operands[1].varying_dims))
    pairs, dilations = [], []
    for slide, in_kernel in zip(slides_of(site.op), _spatial_dims(layouts[1]), strict=True):
        dim, low = slide.dim, slide.low
        reach = slide.reach(site.result_shape[slide.result_dim], kernel.shape[in_kernel])
        if not isinstance(low, int):
            # As with "SAME". A gather then writes the padding and the dilation out.
            ends = all_axes[0][dim], (reach,)
            moved, is_within = writer.spread(
                x, dim, ends, site.sizes(0)[dim], writer.number(low), slide.dilation
            )
            x, low, slide = writer.where(is_within, dim, moved, 0), 0, slide._replace(dilation=1)
        pairs.append((low, reach - slide.span(x.shape[dim]) - low))
        dilations.append(slide.dilation)
    attributes = re.sub(
        r"lhs_dilation = array<[^>]*>", f"lhs_dilation = {array(dilations)}", attributes
    )
    return site.copy([x, kernel], _padding(pairs), attributes)


def _windows(site: Site, counts: Sequence[int], new: Sequence[Axis]) -> tuple[list[int], str]:
    """The operand's shape and the attributes that give `counts` windows along the axes `new`."""
    shape, windows, pairs = list(site.operands[0].shape), [], []
    for slide, axis, size in zip(slides_of(site.op), site.axes(0), site.sizes(0), strict=True):
        dim, window, low = slide.dim, slide.window, slide.low
        is_running = not isinstance(window, int)
        if not isinstance(window, int):
            site.require(window == size and slide[4:] == (1, 1, 1) and new[dim] in (axis, (1,)))
            if low != 0:
                site.require(not isinstance(low, int))
                site.rewriter.predecessors.add(cast(Any, (low, window)))
            window, low = shape[dim], shape[dim] - 1 if low else 0
        if not isinstance(low, int):
            raise UnpaddableError("the padding of a pool varies")
        is_untouched = (window, low, slide.stride, slide.dilation, new[dim]) == (1, 0, 1, 1, axis)
        site.require(is_running or is_untouched or (is_dense(axis) and is_dense(new[dim])))
        high = slide.reach(counts[dim], window) - slide.span(shape[dim]) - low
        if high <= -slide.stride:
            site.require(slide.dilation == 1 and shape[dim] + high > 0)
            shape[dim] += high
        windows.append(window)
        pairs.append((low, max(high, 0)))
    return shape, f"window_dimensions = {array(windows)}, {_padding(pairs)}"


def _resized(site: Site, x: Tensor, shape: Sequence[int]) -> Tensor:
    for dim, count in enumerate(shape):
        x = site.writer.resize(x, dim, count)
    return x


def _windowed_dims(op: Op) -> list[int]:
    same = [a == b for a, b in zip(op.operands[0].shape, op.results[0].shape, strict=True)]
    return [each.dim for each in slides_of(op) if each[2:6] != (1, 0, 1, 1) or not same[each.dim]]


@rule("reduce_window")
def _reduce_window(site: Site) -> Sequence[Tensor]:
    initial, dims = site.operands[len(site.op.results) :], _windowed_dims(site.op)
    shape, attributes = _windows(site, site.result_shape, site.result_axes)
    filled = [_resized(site, site.filled(at, dims, each), shape) for at, each in enumerate(initial)]
    return site.copy([*filled, *initial], attributes)


@rule("select_and_scatter")
def _select_and_scatter(site: Site) -> Sequence[Tensor]:
    writer, (x, source, initial), dims = site.writer, site.operands, _windowed_dims(site.op)
    choice, combination = (region.ops[-1] for region in site.op.regions)
    direction = re.search(r"direction ([GL])E", choice.attributes)
    site.require(
        direction and combination.name == "add" and choice.operands == choice.parent.arguments
    )
    assert direction is not None
    shape, attributes = _windows(site, source.shape, site.axes(1))
    x = _resized(site, site.filled(0, dims, site.extreme(x.element, direction[1] == "G")), shape)
    regions = list(map(site.region, site.op.regions))
    attributes = ", ".join(filter(None, [site.op.form.attributes, attributes]))
    operands = [x, site.filled(1, dims, 0), initial]
    [result] = writer.ops("select_and_scatter", operands, [x[1:]], attributes, regions)
    return [_resized(site, result, site.result_shape)]
