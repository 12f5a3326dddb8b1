"""Opening a saved result of any kind."""

from pathlib import Path
from typing import Any

from spikeising.output import storage
from spikeising.support.errors import InputError
from spikeising.synapses import SynapseResult
from spikeising.workflows.result import Result

_KINDS: dict[str, type] = {Result.KIND: Result, SynapseResult.KIND: SynapseResult}


def load_result(path: str | Path) -> Any:
    """Open a `result.h5`, or the folder that holds it, from `fit` or from `synapses`."""
    path = Path(path) / "result.h5" if Path(path).is_dir() else Path(path)
    kind = storage.kind_of(path)
    if kind not in _KINDS:
        raise InputError(f"{path} holds an unknown analysis, {kind!r}. Upgrade spikeising.")
    return storage.load(_KINDS[kind], path)
