"""The file format that models and saved analyses share: a .npz file of a JSON header and numeric arrays.

The header names the kind of file and its version. Nothing is pickled, so reading a file cannot run code.
"""

import json
import os
import zipfile
from typing import Any

import numpy as np

from corrfd.errors import InputError
from corrfd.files import atomic_write, naming_write_errors

MAX_BYTES = 1 << 30
"""The most that a file may unpack to."""


def write_archive(
    path: str | os.PathLike[str],
    format_name: str,
    version: int,
    header: dict[str, Any],
    arrays: dict[str, np.ndarray],
    *,
    overwrite: bool,
) -> None:
    """Write a file of the kind `format_name`, such as "corrfd model". It appears whole or not at all."""
    encoded = json.dumps({**header, "format": format_name, "version": version}).encode()
    with (
        naming_write_errors(path),
        atomic_write(path, overwrite=overwrite) as temporary,
        temporary.open("wb") as file,
    ):
        np.savez_compressed(file, allow_pickle=False, header=np.frombuffer(encoded, np.uint8), **arrays)


def read_archive(
    path: str | os.PathLike[str], format_name: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and the arrays of a file of the kind `format_name`.

    Raises `InputError` if the file is damaged, of another kind, too large, or newer than `newest_version`.
    """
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
