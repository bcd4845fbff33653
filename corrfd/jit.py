"""How corrfd compiles its hot loops."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """Numba's cache, but a corrupt file or a full disk costs a compilation instead of an exception."""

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
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it can write to
        compiled._cache = _ForgivingCache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """A helper of kernels that is pasted into them, so that its constant arguments stay constants."""
    return cast(F, numba.njit(inline="always")(function))
