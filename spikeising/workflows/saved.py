"""Opening a saved result of any kind."""

from pathlib import Path
from typing import Any

from spikeising.output.saved.file import read_file
from spikeising.synapses import SynapseResult
from spikeising.workflows.result import Result


def load_result(path: str | Path) -> Any:
    """Open a result that this or any earlier release of spikeising saved.

    Parameters
    ----------
    path : str or Path
        A `result.h5`, or the folder that holds it. It is only read, and nothing in it is run.

    Returns
    -------
    Result or SynapseResult
        What `fit` or `find_synapses` returned. The recording is not needed to use it.

    Raises
    ------
    InputError
        If the file is missing, damaged, inconsistent, or from a later release.
    """
    path = Path(path) / "result.h5" if Path(path).is_dir() else Path(path)
    result = read_file(path, {kind.KIND: kind._from_parts for kind in (Result, SynapseResult)})
    result._opened_from = path.absolute()
    return result
