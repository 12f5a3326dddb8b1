"""The paper's estimators on arrays of spins. Each returns the optimum, with no threshold."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from spikeising.estimators.batches import map_batches
from spikeising.estimators.layout import Layout
from spikeising.estimators.losses import DYNAMIC, EQUILIBRIUM, Loss, choose_loss, l1_weight
from spikeising.estimators.problem import Design, Targets
from spikeising.estimators.solver import Penalty, Solution, independent_start, solve
from spikeising.estimators.states import as_activity, as_counts, as_sparse, merge_states
from spikeising.model.ising import Model
from spikeising.support.arrays import Bools, Ints
from spikeising.support.errors import InputError

# In standard errors. Known updates reproduce published digits; a recording needs fewer.
_TOLERANCE, _RECORDING_TOLERANCE = 1e-6, 1e-5


class ConvergenceWarning(UserWarning):
    """The solver stopped before some units reached their optimum."""


def fit_samples(
    before: ArrayLike,
    updated: ArrayLike,
    after: ArrayLike,
    estimator: str = "drise",
    penalty: float | None = None,
    *,
    l1: float | None = None,
    counts: ArrayLike | None = None,
    threads: int | None = None,
) -> Model:
    """Fit Glauber updates whose updated unit is known.

    `before` and `after` are (samples, units) arrays of -1 and +1, and `updated` holds each
    sample's unit, from 0. `counts` says how often each sample was seen. `penalty` is the paper's c
    (by default 0.1 for "drise" and 0.05 for "drple"), and `l1` gives lambda itself instead.
    """
    start, end = as_activity(before, "before"), as_activity(after, "after")
    n_samples, n_units = start.shape
    updated = np.asarray(updated)
    if end.shape != start.shape or updated.shape != (n_samples,):
        raise InputError(
            f"before, updated and after have the shapes {start.shape}, {updated.shape} and "
            f"{end.shape}. Give each of them one row for each sample."
        )
    if not np.isin(updated, range(n_units)).all():
        raise InputError(f"updated must hold unit numbers from 0 to {n_units - 1}.")
    updated = updated.astype(np.intp)
    weights = as_counts(counts, n_samples)
    went_up = end[np.arange(n_samples), updated]
    states, place = merge_states(start)
    ups, downs = (
        sparse.csc_array((weights * outcome, (place, updated)), shape=states.shape)
        for outcome in (went_up, ~went_up)
    )

    def targets(units: Ints) -> Targets:
        return _known_updates(ups[:, units].toarray("C"), downs[:, units].toarray("C"))

    return _fit(states, targets, choose_loss(estimator, DYNAMIC), penalty, l1, 1.0, threads)


def fit_spins(
    spins: ArrayLike,
    estimator: str = "drple",
    update_rate: float | None = None,
    penalty: float | None = None,
    *,
    l1: float | None = None,
    threads: int | None = None,
) -> Model:
    """Fit consecutive bins, (bins, units), in which updates are hidden.

    Each unit's update rate, gamma, is estimated unless `update_rate` fixes it.
    """
    if update_rate is not None and not 0 < update_rate <= 1:
        raise InputError(f"update_rate is {update_rate}. Give a probability above 0, or None.")
    active = as_activity(spins, "spins", least_rows=2)
    states, place = merge_states(active[:-1])
    visits = np.bincount(place).astype(np.float32)[:, None]
    rows, flipped = np.divmod(np.flatnonzero(active[1:] != active[:-1]), active.shape[1])
    all_flips = sparse.csc_array(
        (np.ones(len(rows), np.float32), (place[rows], flipped)), shape=states.shape
    )

    def targets(units: Ints) -> Targets:
        flips = all_flips[:, units].toarray("C")
        return Targets.of(states.take(units, axis=1), flips, visits - flips)

    loss = choose_loss(estimator, DYNAMIC)
    return _fit(states, targets, loss, penalty, l1, update_rate, threads, _RECORDING_TOLERANCE)


def fit_equilibrium(
    spins: ArrayLike,
    counts: ArrayLike | None = None,
    estimator: str = "rise",
    penalty: float | None = None,
    *,
    l1: float | None = None,
    threads: int | None = None,
) -> Model:
    """Fit independent samples, (samples, units), with RISE or RPLE.

    Each sample counts as an update of every unit. By default c is 0.4 ("rise") or 0.2 ("rple").
    """
    active = as_activity(spins, "spins")
    states, place = merge_states(active)
    visits = np.bincount(place, as_counts(counts, len(active)))[:, None]

    def targets(units: Ints) -> Targets:
        return _known_updates(visits * states[:, units], visits * ~states[:, units])

    return _fit(states, targets, choose_loss(estimator, EQUILIBRIUM), penalty, l1, 1.0, threads)


def _known_updates(ups: np.ndarray, downs: np.ndarray) -> Targets:
    """A certain update forgets the starting spin, so every row may as well start from -1."""
    return Targets.of(np.zeros(ups.shape, np.float32), ups, downs)


def _fit(
    states: Bools,
    targets_of: Callable[[Ints], Targets],
    loss: Loss,
    penalty: float | None,
    l1: float | None,
    update_rate: float | None,
    threads: int | None,
    tolerance: float = _TOLERANCE,
) -> Model:
    n_units = states.shape[1]
    design, layout = Design.of(as_sparse(states)), Layout(n_units)
    weight = l1_weight(loss, n_units, penalty, l1)

    def fit_batch(units: Ints) -> Solution:
        targets = targets_of(units)
        start = independent_start(design, targets, update_rate)
        free = np.arange(len(start))[:, None] != units
        free[layout.log_rate] = update_rate is None
        held = Penalty(free, l1=weight)
        return solve(design, targets, held, start, screening=loss.screening, tolerance=tolerance)

    fitted, violations = map_batches(fit_batch, n_units, threads, f"Fitting {loss.title}")
    if stuck := np.flatnonzero(~(violations <= tolerance)).tolist():
        warnings.warn(
            f"Units {stuck} did not converge. More samples or a larger penalty would help.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return Model.from_log_odds(
        fitted[:, layout.inputs], fitted[:, layout.intercept], np.exp(fitted[:, layout.log_rate])
    )
