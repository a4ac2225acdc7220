"""Rules for ops that move elements along a dimension.

Where all padding comes last and the places are fixed, the op stays as it is. Otherwise a gather
does its work.
"""

from collections.abc import Sequence

from .axes import is_dense, is_fixed
from .graph import Size
from .rewriting import Site, rule
from .writer import INDEX, Tensor, array, replaced


def _is_whole(site: Site, operand: int, dim: int) -> bool:
    return site.sizes(operand)[dim] == site.result_sizes[dim]


@rule("slice")
def _slice(site: Site) -> Sequence[Tensor]:
    writer, [x], strides = site.writer, site.operands, site.ints("strides")
    for dim, (start, axis, new) in enumerate(
        zip(site.op.settings, site.axes(0), site.result_axes, strict=True)
    ):
        count, stride = writer.bound(new), strides[dim]
        if _is_whole(site, 0, dim):
            continue
        if isinstance(start, int) and is_dense(axis) and is_dense(new):
            x = writer.resize(x, dim, max(x.shape[dim], start + (count - 1) * stride + 1))
            x = writer.slice(x, dim, start, count, stride)
        else:
            offsets = writer.apply("multiply", writer.positions(new), stride)
            x = writer.at(x, dim, axis, writer.apply("add", offsets, writer.number(start)))
    return [x]


def _pad_along(site: Site, x: Tensor, fill: Tensor, dim: int, low: Size, gap: int) -> Tensor:
    writer, axes = site.writer, (site.axes(0)[dim], site.result_axes[dim])
    if low == gap == 0 and _is_whole(site, 0, dim):
        return x
    if isinstance(low, int) and all(map(is_dense, axes)):
        return writer.pad(
            site.filled(0, [dim], fill, x), fill, dim, low, writer.bound(axes[1]), gap
        )
    moved, is_within = writer.spread(x, dim, axes, site.sizes(0)[dim], writer.number(low), gap + 1)
    return writer.where(is_within, dim, moved, fill)


@rule("pad")
def _pad(site: Site) -> Sequence[Tensor]:
    x, fill = site.operands
    for dim, amounts in enumerate(
        zip(site.op.settings, site.ints("interior_padding"), strict=True)
    ):
        x = _pad_along(site, x, fill, dim, *amounts)
    return [x]


@rule("concatenate")
def _concatenate(site: Site) -> Sequence[Tensor]:
    writer, parts, [dim] = site.writer, site.operands, site.ints("dimension")
    axes, new = [site.axes(at)[dim] for at in range(len(parts))], site.result_axes[dim]
    if all(map(is_fixed, axes[:-1])) and is_dense(axes[-1]) and is_dense(new):
        shape = replaced(parts[0].shape, dim, sum(part.shape[dim] for part in parts))
        whole = writer.op("concatenate", parts, shape, site.op.attributes)
        return [writer.resize(whole, dim, writer.bound(new))]
    result, start = None, writer.number(0)
    for at, (part, axis) in enumerate(zip(parts, axes, strict=True)):
        moved, is_within = writer.spread(part, dim, (axis, new), site.sizes(at)[dim], start)
        result = moved if result is None else writer.where(is_within, dim, moved, result)
        start = writer.apply("add", start, writer.number(site.sizes(at)[dim]))
    assert result is not None
    return [result]


@rule("reverse")
def _reverse(site: Site) -> Sequence[Tensor]:
    writer, [x], axes, dims = site.writer, site.operands, site.axes(0), site.ints("dimensions")
    if fixed := [dim for dim in dims if is_fixed(axes[dim])]:
        x = writer.op("reverse", [x], x.shape, f"dimensions = {array(fixed)}")
    for dim in (dim for dim in dims if dim not in fixed):
        from_end = writer.apply(
            "subtract", writer.positions(axes[dim]), writer.number(site.sizes(0)[dim])
        )
        x = writer.at(x, dim, axes[dim], writer.op("not", [from_end], from_end.shape))
    return [x]


def _starts(site: Site, given: Sequence[Tensor], counts: Sequence[Size]) -> list[Tensor]:
    writer = site.writer
    site.require(all(each.element != "ui64" for each in given))
    return [
        writer.convert(writer.clamp(writer.convert(start, "i64"), size, count), INDEX)
        for start, size, count in zip(given, site.sizes(0), counts, strict=True)
    ]


def _window(site: Site, x: Tensor, starts: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
    return site.writer.op("dynamic_slice", [x, *starts], shape, f"slice_sizes = {array(shape)}")


@rule("dynamic_slice")
def _dynamic_slice(site: Site) -> Sequence[Tensor]:
    writer, x, axes = site.writer, site.operands[0], site.axes(0)
    starts = _starts(site, site.operands[1:], site.result_sizes)
    for dim, new in enumerate(site.result_axes):
        if _is_whole(site, 0, dim):
            starts[dim] = writer.number(0)
        elif not (is_fixed(new) and is_dense(axes[dim])):
            x = writer.at(
                x, dim, axes[dim], writer.apply("add", writer.positions(new), starts[dim])
            )
            starts[dim] = writer.number(0)
    return [_window(site, x, starts, site.result_shape)]


@rule("dynamic_update_slice")
def _dynamic_update_slice(site: Site) -> Sequence[Tensor]:
    writer, (x, update), masks = site.writer, site.operands[:2], []
    starts = _starts(site, site.operands[2:], site.sizes(1))
    for dim, axes in enumerate(zip(site.axes(1), site.axes(0), strict=True)):
        if _is_whole(site, 1, dim):
            starts[dim] = writer.number(0)
        elif not (is_fixed(axes[0]) and is_dense(axes[1])):
            update, is_within = writer.spread(update, dim, axes, site.sizes(1)[dim], starts[dim])
            starts[dim] = writer.number(0)
            masks.append((is_within, dim))
    for is_within, dim in masks:
        update = writer.where(is_within, dim, update, _window(site, x, starts, update.shape))
    return site.copy([x, update, *starts])


@rule("sort")
def _sort(site: Site) -> Sequence[Tensor]:
    writer, [given], shape = site.writer, site.op.regions, site.result_shape
    named = site.op.attributes.partition("dimension = ")[2].partition(" ")[0]
    dim = int(named or -1) % len(shape)
    if is_fixed(axis := site.axes(0)[dim]):
        return site.copy()
    site.require(not writer.is_ragged)
    # A further key sends the padding to the end.
    keys = [*site.operands, writer.broadcast(writer.is_true(axis), shape, [dim])]
    *arguments, first, second = [writer.fresh((), key.element) for key in keys for _ in "ab"]

    def precedes() -> list[Tensor]:
        [as_given] = site.rewriter.block(given, arguments)
        return [writer.apply("and", first, writer.select(second, as_given, 1))]

    region = writer.region([*arguments, first, second], precedes)
    results = writer.ops("sort", keys, [key[1:] for key in keys], site.op.attributes, [region])[:-1]
    return (
        results
        if is_dense(axis)
        else [writer.take(x, dim, writer.positions(axis)) for x in results]
    )
