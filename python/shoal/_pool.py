"""This process's ranks and their memory, which all programs on one mesh share."""

import atexit
import contextlib
import os
import weakref
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._checkpoint import InFile
from ._errors import ShoalError
from ._lent import Gpus, Lent
from ._options import Options
from ._pieces import Pieces
from ._processes import Processes
from ._resident import Resident, Zeros
from ._tensors import DTYPES, HOST, HostArray, Order, TensorType, empty, view_of

Value: TypeAlias = HostArray | Lent | Resident | _native.View
Mesh: TypeAlias = tuple[tuple[str, int], ...]


class Layout(NamedTuple):
    """How a program wants one tensor."""

    info: _native.TensorInfo
    type: TensorType
    order: Order
    # For each mesh axis, the dimension in memory that it splits and the factors around that.
    splits: tuple[tuple[int, int, int] | None, ...]

    @staticmethod
    def of(program: _native.Program, info: _native.TensorInfo) -> "Layout":
        type = TensorType(tuple(info.shape), DTYPES[info.type])
        return Layout(info, type, tuple(info.order), tuple(program.splits(info)))


class Pool:
    def __init__(
        self, native: _native.Pool, mesh: Mesh, processes: Processes, gpus: Gpus | None
    ) -> None:
        self.native, self.mesh, self.processes, self.gpus = native, mesh, processes, gpus
        self.device = native.devices[0]
        self.frees_in_order = gpus is None or gpus.frees_in_order
        self._devices = set(native.devices)

    def _streams(self) -> dict[int, int]:
        return {device: self.gpus.stream(device) for device in self._devices} if self.gpus else {}

    def follow(self) -> None:
        """The ranks' later work waits for what is on the caller's stream now."""
        self.native.follow(self._streams())

    @contextlib.contextmanager
    def ordered(self) -> Iterator[None]:
        """The ranks' work within takes its place on the caller's stream."""
        self.follow()
        try:
            yield
        finally:
            self.native.precede(self._streams())

    def settle(self) -> None:
        """Waits until the ranks' memory may be freed. An error is for the next call to raise."""
        if self.device != HOST and self.native.is_usable:
            with contextlib.suppress(ShoalError):
                self.native.synchronize()

    def shard(self, value: Value, layout: Layout) -> "InPool":
        """A copy that lies in the ranks."""
        home = value.home if isinstance(value, Resident) else None
        source = None if isinstance(home, Zeros | InFile | Pieces) else self.view_of(value, layout)
        # The block may be one that the caller has just freed, with work under way.
        self.follow()
        shards = self.native.allocate_shards(layout.info, isinstance(home, Zeros))
        if isinstance(home, InFile):
            self.native.write(shards, home.source)
        elif isinstance(home, Pieces):
            self._write_pieces(shards, home, layout)
        elif source is not None:
            self.native.write(shards, source)
            self.settle()
        return InPool(self, shards, layout)

    def _write_pieces(self, shards: _native.Shards, pieces: Pieces, layout: Layout) -> None:
        for start, size in self.native.boxes(layout.info, self.processes.index):
            if all(size):
                box = tuple(slice(at, at + count) for at, count in zip(start, size, strict=True))
                array = np.array(pieces.read_box(box), order="C")
                self.native.write(shards, view_of(array).moved(start).short())
                self.settle()

    def view_of(self, value: Value, layout: Layout) -> _native.View:
        """The ranks may read it once they have followed the caller."""
        if isinstance(value, Resident):
            home = value.home
            if not isinstance(home, InPool) or HOST in (self.device, home.pool.device):
                return view_of(home.read())
            whole = self.native.allocate_whole(layout.info)
            home.read_into(whole)
            home.pool.settle()
            return whole
        if isinstance(value, Lent):
            return value.view()
        return value if isinstance(value, _native.View) else view_of(value)

    def to_host(self, value: Value, layout: Layout) -> HostArray:
        array, source = empty(layout.type), self.view_of(value, layout)
        self.follow()
        self.native.copy(source, view_of(array))
        return array

    def assemble(
        self, own: _native.View, layout: Layout, boxes: Sequence[tuple[list[int], list[int]]]
    ) -> _native.View:
        """The whole of which each process has one box, given by its start and size."""
        whole = self.native.allocate_whole(layout.info)
        self.follow()
        self.native.copy(own.moved(boxes[self.processes.index][0]), whole)
        self.native.complete(whole, boxes)
        return whole


class InPool:
    """The home of a tensor that ranks hold."""

    def __init__(self, pool: Pool, shards: _native.Shards, layout: Layout) -> None:
        self.pool, self.shards, self.layout = pool, shards, layout
        self.identity = f"resident {layout.info.name}"

    def __del__(self) -> None:
        if not self.pool.frees_in_order:
            self.pool.settle()

    def suits(self, pool: Pool, layout: Layout) -> bool:
        return pool is self.pool and layout[1:] == self.layout[1:]

    def read(self) -> HostArray:
        array = empty(self.layout.type)
        self.read_into(view_of(array))
        return array

    def read_into(self, whole: _native.View) -> None:
        if self.pool.device != HOST and not self.pool.native.is_usable:
            # A GPU goes on with the rest of a step whose collective has been aborted.
            raise ShoalError(
                f"{self.layout.info.name} was lost when a step failed on the GPUs, or when this "
                "process was forked; load a checkpoint, or start again"
            )
        if not self.pool.native.is_local(self.layout.info):
            self.pool.processes.exchange(f"reading {self.layout.info.name}")
        with self.pool.ordered():
            self.pool.native.read(self.shards, whole)


_pools: weakref.WeakValueDictionary[Hashable, Pool] = weakref.WeakValueDictionary()
# Processes would drop these at different times, and only all together can make one again.
_of_several_processes: list[Pool] = []


def pool_for(
    program: _native.Program, processes: Processes, options: Options, device: int, gpus: Gpus | None
) -> Pool:
    """`device` is that of the caller's tensors."""
    launcher = _native.find_launcher()
    if processes.count > 1 and launcher and launcher[0] == "torchrun" and not options.on_gpus:
        raise ShoalError(
            "under torchrun, Shoal runs only on GPUs; move the model there. For CPUs, start the "
            "script with mpirun, or alone with ranks=N"
        )
    poison = os.environ.get("SHOAL_POISON") == "1"
    settings = options.threads, options.timeout, poison
    key: Any = tuple(program.mesh), processes.count, options.on_gpus, device, gpus, settings
    pool = _pools.get(key)
    if pool is None or not pool.native.is_usable:
        first_device = None if device == HOST else device
        allocate = gpus.allocate if gpus else None
        native = _native.Pool.create(processes.job, program, *settings, first_device, allocate)
        pool = _pools[key] = Pool(native, tuple(program.mesh), processes, gpus)
        if processes.count > 1:
            _of_several_processes.append(pool)
            # The others need this process's part of the last step.
            atexit.register(pool.settle)
    return pool
