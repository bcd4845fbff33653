"""Turns the state of tracking into JSON values and arrays, and back, for `FaceTracker.snapshot`.

State lives in classes that are marked `@packable`. Their arrays are replaced and never written into, so a
snapshot can share them. A field with `init=False` belongs to one frame or is derived, and is left out.
"""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from corrfd.boxes import Box

T = TypeVar("T", bound=type)
_CLASSES: dict[str, Any] = {"Box": Box, "tuple": lambda *items: items}


def packable(cls: T) -> T:
    """Allow `unpack` to build this dataclass."""
    _CLASSES[cls.__name__] = cls
    return cls


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return `value` as JSON values, and add the arrays in it to `arrays`."""
    if isinstance(value, np.ndarray):
        key = str(len(arrays))
        arrays[key] = value
        return {"array": key}
    if isinstance(value, list):
        return [pack(item, arrays) for item in value]
    if is_dataclass(value):
        return {type(value).__name__: pack([getattr(value, f.name) for f in fields(value) if f.init], arrays)}
    if isinstance(value, tuple):
        return {type(value).__name__: pack(list(value), arrays)}
    return value


def unpack(packed: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Rebuild what `pack` was given. Damage raises LookupError, TypeError or ValueError."""
    if isinstance(packed, list):
        return [unpack(item, arrays) for item in packed]
    if isinstance(packed, dict):
        ((name, contents),) = packed.items()
        return np.array(arrays[contents]) if name == "array" else _CLASSES[name](*unpack(contents, arrays))
    return packed
