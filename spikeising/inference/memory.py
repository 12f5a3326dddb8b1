"""The memory that a fit needs, and the choices that trade memory for time. None changes a result.

The sizes are in bytes. They are rounded up from the peaks that `benchmarks.speed limits` measures.
"""

from spikeising.estimators.lanes import LANES
from spikeising.estimators.layout import Layout
from spikeising.inference.data import Data
from spikeising.inference.drive.bases import basis_of
from spikeising.inference.drive.terms import Drive
from spikeising.inference.layers.serial import most_bands
from spikeising.support.memory import require_memory, spare_memory
from spikeising.support.parallel import count_cores

# The compiler, the libraries that are loaded late, and the threads' stacks.
_FIXED = 5e8
_PER_BIN, _PER_ACTIVE_BIN, _PER_COVARIATE_VALUE, _PER_SQUARED_UNIT = 100, 30, 8, 1000
# Longer recordings save their memory, and analyse the halves after the whole.
_MOST_BINS_SIDE_BY_SIDE = 10**6
# Making cheap covariates again for each pass about doubles its time. Beyond this size it is done.
_ALWAYS_KEPT = 4e8


def memory_needed(data: Data) -> float:
    """Return the least memory in which `data` can be fitted, checked and written."""
    n_bins, n_units = data.spins.activity.shape
    n_columns = sum(basis_of(each)(each.values[:1]).shape[1] for each in data.covariates)
    # A surprise takes two bytes, and a band of a unit's spectra sixteen.
    series = 2 * n_units * n_bins + 16 * n_units * most_bands(n_bins, n_units)
    return (
        _FIXED
        + n_bins * (_PER_BIN + _PER_COVARIATE_VALUE * n_columns)
        + _PER_ACTIVE_BIN * data.spins.activity.nnz
        + _PER_SQUARED_UNIT * n_units**2
        + series
        + _size_of_batch(n_units, n_bins)
    )


def require_room(data: Data) -> None:
    """Refuse a fit that needs more memory than the machine can give."""
    n_bins, n_units = data.spins.activity.shape
    require_memory(
        memory_needed(data),
        f"Fitting {n_units:,} units in {n_bins:,} bins",
        "Fit less time with --start and --stop, or fewer units with --units or --group.",
    )


def room_for_halves(data: Data) -> bool:
    """Whether the halves can be analysed at the same time as the whole."""
    short = len(data.spins.bins) <= _MOST_BINS_SIDE_BY_SIDE
    return short and 3 * memory_needed(data) <= spare_memory()


def worth_keeping(n_rows: int, drive: Drive) -> bool:
    """Whether a batch should hold its covariates, or make them again for each pass."""
    costly = any(term.costly for term in drive.terms)
    size = _size_of_parts(n_rows, drive.layout)
    return size <= spare_memory() / 6 and (costly or size <= _ALWAYS_KEPT)


def threads_that_fit(
    threads: int | None, n_units: int, n_rows: int, layout: Layout, keeps_parts: bool
) -> int:
    """Return how many batches to fit at once: `threads`, or fewer if memory is short."""
    # A half is tested on a second set of parts.
    each = _size_of_batch(n_units, n_rows) + 2 * keeps_parts * _size_of_parts(n_rows, layout)
    return max(min(count_cores(threads), int(spare_memory() / 2 // each)), 1)


def _size_of_batch(n_units: int, n_rows: int) -> float:
    return n_rows * (80 + 6 * min(n_units, LANES)) + 300 * n_units**2


def _size_of_parts(n_rows: int, layout: Layout) -> float:
    return n_rows * (LANES * (3 + 2 * layout.n_own) + 4 * layout.n_shared)
