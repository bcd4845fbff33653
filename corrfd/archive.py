"""The container of models and saved analyses: a versioned .npz of a JSON header and numeric arrays."""

import json
import os
import zipfile
from typing import Any

import numpy as np

from corrfd.errors import InputError, OutputError
from corrfd.files import atomic_write

MAX_BYTES = 1 << 30


def write_archive(
    path: str | os.PathLike[str],
    format_name: str,
    version: int,
    header: dict[str, Any],
    arrays: dict[str, np.ndarray],
    *,
    overwrite: bool,
) -> None:
    text = json.dumps({**header, "format": format_name, "version": version})
    try:
        with atomic_write(path, overwrite=overwrite) as temporary, temporary.open("wb") as file:
            np.savez_compressed(
                file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays
            )
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None


def read_archive(
    path: str | os.PathLike[str], format_name: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays of a file. Anything damaged, foreign, newer or too large is an `InputError`."""
    try:
        with open(path, "rb") as file, zipfile.ZipFile(file) as archive:
            too_large = sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES
            if not too_large:
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
                header = dict(json.loads(arrays.pop("header").tobytes()))
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except Exception:  # zipfile, zlib, NumPy and json each have their own ways to fail on damaged bytes
        raise InputError(f"{path} is not a {format_name}, or it is damaged") from None
    if too_large:
        raise InputError(
            f"{path} unpacks to more than the limit of {MAX_BYTES >> 20} MiB for a {format_name}"
        )
    version = header.get("version")
    if header.get("format") != format_name or not isinstance(version, int):
        raise InputError(f"{path} is not a {format_name}")
    if version > newest_version:
        raise InputError(
            f"{path} has format version {version}, newer than the {newest_version} read here: upgrade corrfd"
        )
    return header, arrays
