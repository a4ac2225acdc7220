"""Arrays between JAX and the core."""

import contextlib
import math
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from .._errors import ShoalError
from .._resident import InHostMemory, Resident
from .._tensors import HostArray, TensorType, from_dlpack

T = TypeVar("T")

# A smaller array is simply sent again in each call.
_WORTH_REMEMBERING_BYTES = 1 << 16


class Kind(NamedTuple):
    """What JAX knows of an array besides its shape and element type."""

    is_weak: bool = False
    # For a typed random key, which the core sees as its integers.
    key_impl: Any = None


_PLAIN = Kind()


class ShardedArray:
    """State that lies in a step's ranks. Whatever reads it gathers a copy."""

    __module__ = "shoal"
    __slots__ = ("__weakref__", "_generation", "_handle")
    __array_priority__ = 100

    def __init__(self, resident: Resident) -> None:
        self._handle, self._generation = resident, resident.generation

    @property
    def _resident(self) -> Resident:
        if self._generation != self._handle.generation:
            raise ShoalError(
                f"this value of {self._handle.name} was given to a step, which has replaced it. "
                "Use the step's result, or keep a copy with shoal.gather() before the call"
            )
        return self._handle

    @property
    def shape(self) -> tuple[int, ...]:
        return self._handle.type.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._handle.type.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self._handle.type.size_bytes

    def block_until_ready(self) -> "ShardedArray":
        return self

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        return np.asarray(self._resident.read(), dtype)

    def __jax_array__(self) -> Any:
        with jax.ensure_compile_time_eval():
            return to_jax(self._resident.read(), Kind())

    def __getattr__(self, name: str) -> Any:
        # Asking whether it has some attribute must not gather it.
        if name.startswith("_") or not hasattr(jax.Array, name):
            raise AttributeError(f"a ShardedArray has no attribute {name!r}")
        return getattr(self.__jax_array__(), name)

    def __iter__(self) -> Iterator[Any]:
        yield from self.__jax_array__()

    def __reduce__(self) -> Any:
        return jnp.asarray, (self._resident.read(),)

    def __repr__(self) -> str:
        return f"ShardedArray({self._handle.type})"


def _forward(name: str) -> Callable[..., Any]:
    def method(self: ShardedArray, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.__jax_array__(), name)(*gather_tree(args), **kwargs)

    return method


_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHERS = "neg pos abs invert lt le gt ge eq ne getitem bool int float dlpack dlpack_device"
for _name in [
    *_ARITHMETIC.split(),
    *("r" + each for each in _ARITHMETIC.split()),
    *_OTHERS.split(),
]:
    setattr(ShardedArray, f"__{_name}__", _forward(f"__{_name}__"))


def _teach_jit() -> None:
    """Lets a jitted function take a ShardedArray. Without these private tables, use `gather`."""
    with contextlib.suppress(ImportError, AttributeError):
        from jax._src import core, dtypes

        core.pytype_aval_mappings[ShardedArray] = lambda x: core.ShapedArray(x.shape, x.dtype)
        dtypes.register_canonicalize_value_handler(ShardedArray, ShardedArray.__jax_array__)


_teach_jit()


def gather_tree(tree: T) -> T:
    def gather(leaf: Any) -> Any:
        return leaf.__jax_array__() if isinstance(leaf, ShardedArray) else leaf

    if not any(isinstance(leaf, ShardedArray) for leaf in jax.tree.leaves(tree)):
        return tree
    gathered: T = jax.tree.map(gather, tree)
    return gathered


def is_array(leaf: Any) -> bool:
    kinds = ShardedArray, jax.Array, np.ndarray, np.generic, jax.ShapeDtypeStruct
    return isinstance(leaf, kinds) or (hasattr(leaf, "__dlpack__") and hasattr(leaf, "shape"))


def is_key(leaf: Any) -> bool:
    return bool(jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key))


def to_jax(value: HostArray | Resident, kind: Kind) -> Any:
    if isinstance(value, Resident):
        if value.type.shape and kind.key_impl is None:
            return ShardedArray(value)
        # Counters and keys are used in Python all the time, and cost nothing to send.
        value = value.read()
    if kind.key_impl is not None:
        return jax.random.wrap_key_data(value, impl=kind.key_impl)
    if (
        kind.is_weak
        and not value.shape
        and (weak := jnp.asarray(value.item())).dtype == value.dtype
    ):
        return weak
    return jax.device_put(value, may_alias=True)


class Sender:
    """Describes leaves to the core. An array that cannot change gets the same handle each time."""

    def __init__(self) -> None:
        self._handles: dict[int, tuple[weakref.ref[Any], Resident]] = {}

    def describe(self, leaf: Any) -> tuple[TensorType, Kind, HostArray | Resident | None]:
        if isinstance(leaf, ShardedArray):
            return leaf._handle.type, _PLAIN, leaf._resident
        if isinstance(leaf, jax.ShapeDtypeStruct):
            if is_key(leaf):
                data = jax.eval_shape(jax.random.key_data, leaf)
                return TensorType(data.shape, data.dtype), Kind(key_impl=key_impl_of(leaf)), None
            dtype = jax.dtypes.canonicalize_dtype(leaf.dtype)
            return TensorType(leaf.shape, dtype), Kind(leaf.weak_type), None
        if isinstance(leaf, jax.Array):
            if is_key(leaf):
                array = np.asarray(jax.random.key_data(leaf))
                return _type_of(array), Kind(key_impl=jax.random.key_impl(leaf)), array
            return TensorType(leaf.shape, leaf.dtype), Kind(leaf.weak_type), self._send(leaf)
        is_foreign = hasattr(leaf, "__dlpack__") and not isinstance(leaf, np.ndarray)
        array = from_dlpack(leaf) if is_foreign else np.asarray(leaf)
        array = np.asarray(leaf if type(leaf) is int else array, _canonical(array.dtype))
        return _type_of(array), Kind(type(leaf) in (int, float)), array

    def _send(self, leaf: Any) -> HostArray | Resident:
        if leaf.nbytes < _WORTH_REMEMBERING_BYTES:
            return np.asarray(leaf)
        key = id(leaf)
        if key not in self._handles:
            handles = self._handles
            handle = Resident("", TensorType(leaf.shape, leaf.dtype), _InArray(leaf), 0)
            handles[key] = weakref.ref(leaf, lambda _: handles.pop(key, None)), handle
        return self._handles[key][1]


class _InArray(InHostMemory):
    """Does not keep the array alive, as a view of it would."""

    def __init__(self, leaf: Any) -> None:
        self._leaf = weakref.ref(leaf)
        self._digest = None

    def view(self) -> HostArray:
        return np.asarray(self._leaf())


def key_impl_of(abstract_key: Any) -> Any:
    found = []
    jax.eval_shape(lambda key: found.append(jax.random.key_impl(key)), abstract_key)
    return found[0]


def _canonical(dtype: np.dtype[Any]) -> Any:
    return jax.dtypes.canonicalize_dtype(dtype.newbyteorder("="))


def _type_of(array: HostArray) -> TensorType:
    return TensorType(array.shape, array.dtype)
