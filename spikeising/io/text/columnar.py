"""Tables whose columns have types: Parquet and Feather."""

from pathlib import Path

import pandas as pd

from spikeising.io import limits
from spikeising.io.files import first_bytes, needing
from spikeising.support.errors import InputError


def is_columnar(path: Path) -> bool:
    """Whether a file is Parquet or Feather, by its signature."""
    return first_bytes(path, 6).startswith((b"PAR1", b"ARROW1"))


def read_columnar(path: Path) -> pd.DataFrame:
    """The table as it was saved."""
    with needing("pyarrow", "parquet", path):
        import pyarrow
        import pyarrow.parquet

    try:
        if first_bytes(path, 4) != b"PAR1":
            return pd.read_feather(path)
        size = pyarrow.parquet.read_metadata(path)
        limits.require_at_most(size.num_rows * size.num_columns, limits.VALUES, "values")
        return pd.read_parquet(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(
            f"{path.name} cannot be read ({error}). It may be damaged or cut short: copy or export "
            "it again."
        ) from None
