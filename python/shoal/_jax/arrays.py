"""Arrays between JAX and the core."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from .._errors import ShoalError
from .._pool import InPool
from .._resident import Resident
from .._tensors import HOST, HostArray, TensorType, from_dlpack
from .memory import GPUS, LentArray, NewArray, jax_device

T = TypeVar("T")


class Kind(NamedTuple):
    """What JAX knows of an array besides its shape and element type."""

    is_weak: bool = False
    # For a typed random key, which the core sees as its integers.
    key_impl: Any = None


_PLAIN = Kind()
with jax.ensure_compile_time_eval():
    _ARRAY_TYPE = type(jax.device_put(np.zeros(())))


class ShardedArray(jax.Array):
    """State that lies in a step's ranks. Whatever reads it gathers a copy.

    Libraries tell arrays from other leaves by that base class.
    """

    __module__ = "shoal"
    __array_priority__ = 100
    weak_type, committed = False, False
    is_fully_addressable = is_fully_replicated = True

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

    @property
    def aval(self) -> Any:
        return jax.typeof(jax.ShapeDtypeStruct(self.shape, self.dtype))

    @property
    def sharding(self) -> Any:
        """That of a gathered copy."""
        return jax.device_put(np.empty(0), jax_device(device_of(self._handle))).sharding

    def is_deleted(self) -> bool:
        return self._generation != self._handle.generation

    def block_until_ready(self) -> "ShardedArray":
        return self

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        return np.asarray(self._resident.read(), dtype)

    def __jax_array__(self) -> Any:
        with jax.ensure_compile_time_eval():
            return _read(self._resident)

    def __iter__(self) -> Iterator[Any]:
        yield from self.__jax_array__()

    def __reduce__(self) -> Any:
        return jnp.asarray, (self._resident.read(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self.__jax_array__()

    def __repr__(self) -> str:
        return f"ShardedArray({self._handle.type})"


def _forward(name: str) -> Callable[..., Any]:
    def method(self: ShardedArray, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.__jax_array__(), name)(*gather_tree(args), **kwargs)

    return method


_ARITHMETIC = "add sub mul truediv floordiv mod divmod pow matmul and or xor lshift rshift"
_OTHERS = (
    "neg pos abs invert round lt le gt ge eq ne getitem setitem contains bool int float copy "
    "array_namespace dlpack dlpack_device"
)
for _name in [
    *_ARITHMETIC.split(),
    *("r" + each for each in _ARITHMETIC.split()),
    *_OTHERS.split(),
]:
    setattr(ShardedArray, f"__{_name}__", _forward(f"__{_name}__"))


def _forward_attribute(name: str) -> Any:
    if callable(getattr(_ARRAY_TYPE, name)):
        return _forward(name)
    return property(lambda self: getattr(self.__jax_array__(), name))


for _name in set(dir(_ARRAY_TYPE)) - set(vars(ShardedArray)):
    if not _name.startswith("_"):
        setattr(ShardedArray, _name, _forward_attribute(_name))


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
    kinds = jax.Array, np.ndarray, np.generic, jax.ShapeDtypeStruct
    return isinstance(leaf, kinds) or (hasattr(leaf, "__dlpack__") and hasattr(leaf, "shape"))


def is_key(leaf: Any) -> bool:
    return bool(jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key))


def device_of(resident: Resident) -> int:
    home = resident.home
    return home.pool.device if isinstance(home, InPool) and home.pool.gpus is GPUS else HOST


def _read(resident: Resident) -> Any:
    if (device := device_of(resident)) == HOST:
        return jax.device_put(resident.read(), may_alias=True)
    assert isinstance(resident.home, InPool)
    array = NewArray(resident.type, device)
    resident.home.read_into(array.view())
    return array.finish()


def to_jax(value: NewArray | Resident, kind: Kind) -> Any:
    if isinstance(value, Resident) and value.type.shape and kind.key_impl is None:
        return ShardedArray(value)
    # Counters and keys are used in Python all the time, and cost nothing to send.
    array = _read(value) if isinstance(value, Resident) else value.finish()
    if kind.key_impl is not None:
        return jax.random.wrap_key_data(array, impl=kind.key_impl)
    if kind.is_weak and not array.shape:
        return jax.lax.convert_element_type_p.bind(
            array, new_dtype=array.dtype, weak_type=True, sharding=None
        )
    return array


def describe(leaf: Any) -> tuple[TensorType, Kind, HostArray | LentArray | Resident | None]:
    if isinstance(leaf, ShardedArray):
        return leaf._handle.type, _PLAIN, leaf._resident
    if isinstance(leaf, jax.ShapeDtypeStruct):
        if is_key(leaf):
            data = jax.eval_shape(jax.random.key_data, leaf)
            return TensorType(data.shape, data.dtype), Kind(key_impl=key_impl_of(leaf)), None
        dtype = jax.dtypes.canonicalize_dtype(leaf.dtype)
        return TensorType(leaf.shape, dtype), Kind(leaf.weak_type), None
    if isinstance(leaf, jax.Array):
        kind = Kind(key_impl=jax.random.key_impl(leaf)) if is_key(leaf) else Kind(leaf.weak_type)
        data = jax.random.key_data(leaf) if is_key(leaf) else leaf
        return TensorType(data.shape, data.dtype), kind, LentArray(data)
    is_foreign = hasattr(leaf, "__dlpack__") and not isinstance(leaf, np.ndarray)
    array = from_dlpack(leaf) if is_foreign else np.asarray(leaf)
    array = np.asarray(leaf if type(leaf) is int else array, _canonical(array.dtype))
    return TensorType(array.shape, array.dtype), Kind(type(leaf) in (int, float)), array


def key_impl_of(abstract_key: Any) -> Any:
    found = []
    jax.eval_shape(lambda key: found.append(jax.random.key_impl(key)), abstract_key)
    return found[0]


def _canonical(dtype: np.dtype[Any]) -> Any:
    return jax.dtypes.canonicalize_dtype(dtype.newbyteorder("="))
