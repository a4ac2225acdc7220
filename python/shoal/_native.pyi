"""The runtime. Failures are raised as ShoalError. python/native/*.h has the contracts."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ._tensors import HostArray

default_timeout: float
# The flag of each, its default, and whether it is a count.
plan_options: list[tuple[str, object, bool]]

def view_dlpack(tensor: Any, /) -> tuple[HostArray, str]: ...
def find_launcher() -> tuple[str, int, int, int] | None:
    """Its name, this process's index, their count, and the index on this host."""

def gpu_target() -> str: ...
def gpu_free_bytes(device: int, /) -> int: ...
def plannable_bytes(free_bytes: int, ranks: int, /) -> int: ...
def open_stored(
    path: Path, /
) -> tuple[int, str, str, int, list[tuple[str, str, list[int], str, Source]]]:
    """The steps done, the objects, the run if it is a checkpoint, its virtual shards, and each
    tensor's name, type, shape, role and values."""

def save(
    pool: Pool,
    tensors: Sequence[tuple[str, str, str, View | Shards]],
    folder: Path,
    trained: Program,
    step: int,
    objects: str,
    runs: Sequence[str],
    waits: bool,
    /,
) -> Saving:
    """Takes each tensor's name, role, element type and values. It may replace a checkpoint of these
    runs, and saves as the first."""

def fingerprint(pool: Pool, tensors: Sequence[tuple[str, str, str, View | Shards]], /) -> str: ...

class Saving:
    def advance(self, waits: bool, /) -> bool:
        """Whether it has ended. Then, or after an error, it must not be called again."""

class View:
    def __init__(self, array: Any) -> None:
        """Of whatever DLPack describes, on the host or on a GPU."""
    device: int
    def moved(self, start: Sequence[int], /) -> View:
        """As the part of a tensor that begins there."""
    def short(self) -> View:
        """As an argument of which it leaves out padding, which then holds anything."""

class Source:
    def read(self, target: View, /) -> None: ...

class Job:
    @staticmethod
    def local() -> Job: ...
    @staticmethod
    def over_mpi(timeout: float, /) -> Job: ...
    @staticmethod
    def as_launched(timeout: float, /) -> Job: ...
    index: int
    count: int
    def gather(self, own: bytes, /) -> list[bytes]: ...
    def broadcast(self, own: bytes, /) -> bytes: ...
    def leave(self, error: str, /) -> None: ...

class TensorInfo:
    name: str
    shape: list[int]
    order: list[int]
    type: str

class Argument:
    tensor: TensorInfo
    state_result: int | None
    role: str

class Program:
    def __init__(self, path: Path, /) -> None: ...
    arguments: list[Argument]
    results: list[TensorInfo]
    mesh: list[tuple[str, int]]
    fingerprint: int
    def splits(self, tensor: TensorInfo, /) -> list[tuple[int, int, int] | None]: ...

class Shards: ...

_Box: TypeAlias = tuple[list[int], list[int]]

class Pool:
    @staticmethod
    def create(
        job: Job,
        program: Program,
        threads: int,
        timeout: float,
        poison: bool,
        first_device: int | None,
        allocate: Callable[[int, int], View] | None,
        /,
    ) -> Pool: ...
    devices: list[int]
    is_usable: bool
    def is_local(self, layout: TensorInfo, /) -> bool: ...
    def boxes(self, layout: TensorInfo, process: int, /) -> list[_Box]: ...
    def follow(self, streams: Mapping[int, int], /) -> None: ...
    def precede(self, streams: Mapping[int, int], /) -> None: ...
    def synchronize(self) -> None: ...
    def allocate_whole(self, layout: TensorInfo, /) -> View: ...
    def allocate_shards(self, layout: TensorInfo, is_zero: bool, /) -> Shards: ...
    def copy(self, source: View, target: View, /) -> None: ...
    def write(self, shards: Shards, source: View | Source, /) -> None: ...
    def read(self, shards: Shards, whole: View, /) -> None: ...
    def complete(self, whole: View, boxes_by_process: Sequence[_Box], /) -> None: ...

class Runner:
    @staticmethod
    def create(pool: Pool, program: Program, unchanged: Sequence[int], /) -> Runner: ...
    def updates_in_place(self, argument: int, /) -> bool: ...
    def run(
        self, arguments: Sequence[View | Shards], results: Mapping[int, View], number: int, /
    ) -> None: ...
