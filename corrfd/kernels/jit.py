"""Decorators that compile corrfd's hot loops with Numba, and keep the machine code on disk."""

import contextlib
import inspect
import pickle
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function on first use. It releases the GIL, and may assume that all numbers are finite."""
    return _compile(function, nogil=True)


def short_kernel(function: F) -> F:
    """Compile a function that runs for microseconds.

    It keeps the GIL, because winning that back from other threads would take longer than the work.
    """
    return _compile(function, nogil=False)


def inlined(function: F) -> F:
    """Compile a helper into each kernel that calls it, so that its constant arguments stay constants."""
    return cast(F, numba.njit(inline="always")(function))


def _compile(function: F, *, nogil: bool) -> F:
    compiled = numba.njit(nogil=nogil, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it can write to.
        compiled._cache = _KernelCache(function)
    return cast(F, compiled)


class _KernelCache(FunctionCache):
    """Numba's cache, made safe against stale code, corrupt files and a full disk."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba only notices changes to a kernel's own file, but it compiles in whatever the kernel uses.
        return super()._index_key(sig, codegen), _checksum(self._py_func)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


@cache
def _checksum(function: FunctionType) -> int:
    """A checksum of all that is compiled into a function: its source, its constants and its callees."""
    checksum = _source_checksum(Path(inspect.getfile(function)))
    for value in (*_globals_used(function), function.__defaults__):
        if isinstance(value, Dispatcher):
            content = b"%d" % _checksum(value.py_func)
        elif isinstance(value, _Intrinsic):
            content = b"%d %d" % tuple(
                _source_checksum(Path(__file__).with_name(name)) for name in ("simd.py", "products.py")
            )
        else:
            # The fields of a named tuple's class decide the layout, and pickle would store only its name.
            content = pickle.dumps(getattr(value, "_fields", None)) + pickle.dumps(value)
        checksum = zlib.crc32(content, checksum)
    return checksum


@cache
def _source_checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _globals_used(function: FunctionType) -> Iterator[Any]:
    """The values of the global names in a function, also where it reaches them as `module.name`."""
    names = list(_names_in(function.__code__))
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for value in (namespace[name] for name in names if name in namespace):
            if not isinstance(value, ModuleType):
                yield value
            elif value.__name__.split(".")[0] not in ("numpy", "math") and vars(value) not in namespaces:
                namespaces.append(vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
