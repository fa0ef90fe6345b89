"""Unpickling that runs nothing: every name that a file may use leads to a stand-in that only holds data."""

import math
import pickle
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sgg_core import limits

BFLOAT16 = "<u2"  # numpy has no such type; it is the upper half of a float32
_NUMPY_MODULES = [  # its versions keep the same functions in different places
    f"numpy.{core}.{module}"
    for core in ("core", "_core")
    for module in ("multiarray", "_multiarray_umath", "numeric")
]
_STORAGES = {
    "BFloat16": BFLOAT16,
    "Bool": "?",
    "Byte": "u1",
    "Char": "i1",
    "Double": "<f8",
    "Float": "<f4",
    "Half": "<f2",
    "Int": "<i4",
    "Long": "<i8",
    "Short": "<i2",
}


class Forbidden(pickle.UnpicklingError):
    """The file names a class or function that it has no business with."""


@dataclass(slots=True)
class Storage:
    dtype: np.dtype
    length: int
    content: memoryview | None = None  # filled in by whoever knows the container


@dataclass(slots=True, eq=False)  # hashable, as a set may hold tensors
class Tensor:
    """Where a tensor lies. `np.asarray` gives a view of it."""

    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        stored, content = self.storage.dtype, self.storage.content
        if 0 in self.shape:
            return np.empty(self.shape, stored)
        if not isinstance(content, memoryview):
            raise ValueError("a tensor has no data")
        if math.prod(self.shape) > max(len(content), limits.PAIRS.most):  # a stride of 0 repeats one value
            raise ValueError("a tensor is larger than its data")
        strides = [stride * stored.itemsize for stride in self.strides]
        array = np.ndarray(self.shape, stored, content, self.offset * stored.itemsize, strides)
        return (array.astype(np.uint32) << 16).view(np.float32) if stored == BFLOAT16 else array


class Instance:
    """A `BoxList`, or a numpy type, as the arguments and the state that the file gives it."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments


class _NumpyArray(Instance):
    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        _, shape, stored, fortran, content = self.state
        return _numbers(stored, content).reshape(shape, order="F" if fortran else "C")


class _Mapping(dict[Any, Any]):
    """An OrderedDict. A model's weights are one, with attributes."""

    state: Any = None


def _numbers(dtype: Instance, content: bytes) -> np.ndarray:
    return np.frombuffer(content, dtype.state[1] + dtype.arguments[0])  # refuses Python objects


def _array_of_buffer(content: bytes, dtype: Instance, shape: tuple[int, ...], order: Any) -> np.ndarray:
    """How protocol 5 writes an array."""
    return _numbers(dtype, content).reshape(shape, order=order)


_STAND_INS = {
    "torch._utils._rebuild_tensor_v2": lambda *arguments: Tensor(*arguments[:4]),
    "torch.Size": tuple,
    "collections.OrderedDict": _Mapping,
    "_codecs.encode": lambda text, _: text.encode("latin-1"),  # how protocol 2 writes bytes
    "__builtin__.bytes": lambda: b"",
    "numpy.dtype": Instance,
    "numpy.ndarray": Instance,
    **{f"{module}._reconstruct": _NumpyArray for module in _NUMPY_MODULES},
    **{f"{module}._frombuffer": _array_of_buffer for module in _NUMPY_MODULES},
    **{f"{module}.scalar": lambda *given: _numbers(*given)[0] for module in _NUMPY_MODULES},
    **{f"{module}.{name}": tuple for module in ("__builtin__", "builtins") for name in ("set", "frozenset")},
    **{f"torch.{name}Storage": np.dtype(code) for name, code in _STORAGES.items()},
}


class Unpickler(pickle._Unpickler):
    """Built on Python's own unpickler, since one wrong byte can make the C one allocate many gigabytes."""

    dispatch: ClassVar[dict[int, Any]] = pickle._Unpickler.dispatch.copy()
    stack: list[Any]

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        # Each fork names its package anew.
        if f".{module}.{name}".endswith(".structures.bounding_box.BoxList"):
            return Instance
        if f"{module}.{name}" not in _STAND_INS:
            raise Forbidden(f"{module}.{name}"[:200])
        return _STAND_INS[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> Storage:
        _, dtype, key, _, length, *_ = reference
        return self.storages.setdefault(key, Storage(np.dtype(dtype), length))

    def _keep_state(self) -> None:
        state, target = self.stack.pop(), self.stack[-1]
        if not isinstance(target, Instance | _Mapping):
            raise pickle.UnpicklingError("it sets attributes on something that is not a BoxList")
        target.state = state

    dispatch[pickle.BUILD[0]] = _keep_state
    dispatch[pickle.BYTEARRAY8[0]] = dispatch[pickle.BINBYTES8[0]]  # its own allocates before it reads
