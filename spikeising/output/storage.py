"""`result.h5`: a format version, the kind of analysis, and a tree of frozen dataclasses.

The file mirrors the dataclasses, field for field, and is read back by their type annotations.
So a change to a stored dataclass is a change of format: docs/result-file.md says what that takes.
"""

import dataclasses
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import h5py
import numpy as np
from scipy import sparse

from spikeising.support.errors import InputError

FORMAT_VERSION = 1

Stored = TypeVar("Stored")


def save(content: Any, kind: str, path: str | Path, overwrite: bool = False) -> None:
    """Write a dataclass whose fields are arrays, sparse arrays, dataclasses or JSON values."""
    path = Path(path)
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or pass overwrite=True.")
    with tempfile.TemporaryDirectory(prefix=".spikeising-", dir=path.parent) as scratch:
        with h5py.File(Path(scratch, path.name), "w") as file:
            file.attrs.update(
                format_version=FORMAT_VERSION, kind=kind, spikeising=version("spikeising")
            )
            _write_fields(file, content)
        Path(scratch, path.name).replace(path)


def kind_of(path: str | Path) -> str:
    """The analysis that a saved result holds."""
    with _opened(path) as file:
        return str(file.attrs["kind"])


def load(cls: type[Stored], path: str | Path) -> Stored:
    """Read what `save` wrote from an instance of `cls`."""
    with _opened(path) as file:
        return _read(file, cls)


@contextmanager
def _opened(path: str | Path) -> Iterator[h5py.File]:
    if not Path(path).is_file():
        raise InputError(f"There is no {path}. Give a result that spikeising wrote.")
    try:
        with h5py.File(path, "r") as file:
            if (found := int(file.attrs["format_version"])) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {found}, and this spikeising reads up to "
                    f"{FORMAT_VERSION}. Upgrade spikeising."
                )
            yield file
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole spikeising result ({error}). Give the result.h5 that a run "
            "wrote, or run the analysis again."
        ) from None


def _write_fields(group: h5py.Group, content: Any) -> None:
    for field in dataclasses.fields(content):
        _write(group, field.name, getattr(content, field.name))


def _write(group: h5py.Group, name: str, value: Any) -> None:
    if dataclasses.is_dataclass(value):
        _write_fields(group.create_group(name), value)
    elif isinstance(value, sparse.csr_array):
        parts = group.create_group(name)
        parts.attrs["shape"] = value.shape
        for part in ("data", "indices", "indptr"):
            _write(parts, part, getattr(value, part))
    elif isinstance(value, np.ndarray):
        packing = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
        group.create_dataset(name, data=value, **(packing if value.size > 1000 else {}))
    elif value is not None:
        group[name] = json.dumps(value, default=lambda number: number.item())


def _read(node: h5py.Group | h5py.Dataset | None, kind: Any) -> Any:
    options = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    if node is None:
        if NoneType in options:
            return None
        raise KeyError(f"a part of type {kind} is missing")
    kind = options[0]
    if isinstance(node, h5py.Dataset):
        return _tuples(json.loads(node[()])) if node.dtype == object else node[()]
    if kind is sparse.csr_array:
        parts = tuple(node[part][()] for part in ("data", "indices", "indptr"))
        matrix = sparse.csr_array(parts, shape=tuple(node.attrs["shape"]))
        matrix.check_format()
        return matrix
    hints = get_type_hints(kind)
    return kind(
        **{f.name: _read(node.get(f.name), hints[f.name]) for f in dataclasses.fields(kind)}
    )


def _tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tuples(item) for key, item in value.items()}
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
