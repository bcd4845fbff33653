"""How corrfd compiles its hot loops."""

import contextlib
import inspect
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _imported_code(module: str) -> tuple[int, ...]:
    """Checksums of the modules that this one takes compiled code from, directly or not."""
    homes = {
        value.__module__
        for value in vars(sys.modules[module]).values()
        if isinstance(value, Dispatcher | _Intrinsic)
    }
    sums = []
    for home in sorted(home for home in homes - {module} if not home.startswith("numba")):
        sums += [zlib.crc32(Path(inspect.getfile(sys.modules[home])).read_bytes()), *_imported_code(home)]
    return tuple(sums)


class _ForgivingCache(FunctionCache):
    """Numba's cache, but a corrupt file or a full disk costs a compilation instead of an exception."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba notices changes to a kernel's own file only, though the kernels it calls are compiled into it.
        return super()._index_key(sig, codegen), _imported_code(self._py_func.__module__)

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


def kernel(function: F) -> F:
    """Compile on first use, cached on disk where possible. It releases the GIL and assumes finite numbers."""
    return _compile(function, nogil=True)


def short_kernel(function: F) -> F:
    """A kernel of microseconds. It keeps the GIL, since winning that back from other threads takes longer."""
    return _compile(function, nogil=False)


def _compile(function: F, *, nogil: bool) -> F:
    compiled = numba.njit(nogil=nogil, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it can write to
        compiled._cache = _ForgivingCache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """A helper of kernels that is pasted into them, so that its constant arguments stay constants."""
    return cast(F, numba.njit(inline="always")(function))
