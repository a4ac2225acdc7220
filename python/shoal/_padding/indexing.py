"""Rules for gathers and scatters. Their indices are positions, which have to become places."""

import re
from collections.abc import Callable, Sequence

from .axes import is_dense, is_fixed
from .rewriting import Site, rule
from .writer import Tensor, array

# So far outside that no window reaches back in.
_NOWHERE = -(1 << 31)
_PROMISES = re.compile(r"\b(indices_are_sorted|unique_indices) = true")


def _widened(site: Site, indices: Tensor) -> Tensor:
    site.require(indices.element != "ui64")
    return indices if indices.element == "i32" else site.writer.convert(indices, "i64")


def _for_each_dim(
    site: Site, indices: Tensor, dims: Sequence[int], change: Callable[[Tensor, int], Tensor]
) -> Tensor:
    """Changes the indices into those dimensions of the first operand that vary."""
    writer, axes, [vector_dim] = site.writer, site.axes(0), site.ints("index_vector_dim", [0])
    if all(is_fixed(axes[dim]) for dim in dims):
        return indices
    indices = _widened(site, indices)
    if len(dims) == 1:
        return change(indices, dims[0])
    parts = [writer.slice(indices, vector_dim, at, 1) for at in range(len(dims))]
    parts = [
        x if is_fixed(axes[dim]) else change(x, dim) for x, dim in zip(parts, dims, strict=True)
    ]
    return writer.op("concatenate", parts, indices.shape, f"dimension = {vector_dim} : i64")


@rule("gather")
def _gather(site: Site) -> Sequence[Tensor]:
    writer, (x, indices), axes, sizes = site.writer, site.operands, site.axes(0), site.sizes(0)
    counts, indexed = site.op.settings, site.ints("start_index_map")
    dropped = [*site.ints("collapsed_slice_dims"), *site.ints("operand_batching_dims")]
    windows = [dim for dim in range(len(axes)) if dim not in dropped]
    shape = [1] * len(axes)
    for dim, at in zip(windows, site.ints("offset_dims"), strict=True):
        shape[dim] = site.result_shape[at]
        if counts[dim] != sizes[dim] and counts[dim] != 1:
            site.require(is_dense(axes[dim]) and is_dense(site.result_axes[at]))
            if not isinstance(counts[dim], int):
                site.require(dim not in indexed or not is_fixed(axes[dim]))
                x = writer.resize(x, dim, x.shape[dim] + shape[dim])

    def place(starts: Tensor, dim: int) -> Tensor:
        return writer.places(axes[dim], writer.clamp(starts, sizes[dim], counts[dim]))

    operands = [x, _for_each_dim(site, indices, indexed, place)]
    attributes = _PROMISES.sub(r"\1 = false", site.op.form.attributes)
    return site.copy(operands, f"slice_sizes = {array(shape)}", attributes)


@rule("scatter")
def _scatter(site: Site) -> Sequence[Tensor]:
    writer, count, axes, sizes = site.writer, len(site.op.results), site.axes(0), site.sizes(0)
    indexed, updates = site.ints("scatter_dims_to_operand_dims"), site.sizes(count + 1)
    dropped = [*site.ints("inserted_window_dims"), *site.ints("input_batching_dims")]
    windows = [dim for dim in range(len(axes)) if dim not in dropped]
    for dim, at in zip(windows, site.ints("update_window_dims"), strict=True):
        # The padding of an update must land on padding.
        if isinstance(updates[at], int):
            site.require(updates[at] == 1 or is_dense(axes[dim]))
        else:
            site.require(updates[at] == sizes[dim] and dim not in indexed)

    def place(starts: Tensor, dim: int) -> Tensor:
        if is_dense(axes[dim]):
            return starts
        is_before_end = writer.compare("LT", starts, writer.number(sizes[dim]))
        is_within = writer.apply("and", writer.compare("GE", starts, 0), is_before_end)
        return writer.select(is_within, writer.places(axes[dim], starts), _NOWHERE)

    operands, batch = list(site.operands), site.ints("scatter_indices_batching_dims")
    operands[count] = _for_each_dim(site, operands[count], indexed, place)
    if dims := [dim for dim in site.op.operands[count].varying_dims if dim not in batch]:
        site.require(indexed)
        operands[count] = site.filled(count, dims, _NOWHERE, _widened(site, operands[count]))
    return site.copy(operands, attributes=_PROMISES.sub(r"\1 = false", site.op.attributes))
