"""Networks whose truth is known, and the spike times that they give."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from spikeising.model.dynamics import hidden_updates, multi_start
from spikeising.model.ising import Model
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError

_CALIBRATION_ROUNDS = 30


def planted_model(
    n_units: int,
    n_edges: int,
    rng: np.random.Generator,
    strengths: tuple[float, float] = (0.2, 0.5),
    activity: ArrayLike = 0.1,
    update_rate: float = 0.6,
) -> Model:
    """Random symmetric edges of either sign, with fields that give each unit its `activity`.

    `activity` is the share of bins in which a unit is active, for all units or for each.
    """
    pairs = np.transpose(np.triu_indices(n_units, 1))
    if not 0 <= n_edges <= len(pairs):
        raise InputError(f"{n_units} units can have 0 to {len(pairs)} edges, not {n_edges}.")
    if not (np.min(activity) > 0 and np.max(activity) < 1 and 0 < update_rate <= 1):
        raise InputError(
            "The share of active bins (rate times bin size) must lie between 0 and 1, and the "
            "update rate above 0 and at most 1."
        )
    if not 0 <= strengths[0] <= strengths[1]:
        raise InputError(
            f"The couplings' sizes, {strengths}, must be the weakest, then the strongest."
        )
    a, b = pairs[rng.choice(len(pairs), n_edges, replace=False)].T
    couplings = np.zeros((n_units, n_units))
    couplings[a, b] = couplings[b, a] = rng.uniform(*strengths, n_edges) * rng.choice(
        [-1, 1], n_edges
    )
    wanted = np.broadcast_to(2 * np.asarray(activity, dtype=float) - 1, n_units)
    fields = np.arctanh(wanted) - couplings @ wanted
    # Strong couplings carry the rates far from that mean-field guess.
    for round_number in range(_CALIBRATION_ROUNDS):
        model = Model.of(couplings, fields, update_rate)
        mean = np.tanh(model.local_fields(hidden_updates(model, 2000, rng))).mean(axis=0)
        fields = fields + (np.arctanh(wanted) - np.arctanh(mean * 0.9999)) / (3 + round_number / 3)
    return Model.of(couplings, fields, update_rate)


def slow_drive(
    n_bins: int,
    n_units: int,
    n_inputs: int,
    rng: np.random.Generator,
    smoothing: float = 40.0,
    strength: float = 0.4,
) -> Floats:
    """Fields, (bins, units), from shared Gaussian inputs that are smoothed over `smoothing` bins.

    Each unit has its own positive weights on them, and a standard deviation of about `strength`.
    """
    inputs = gaussian_filter1d(rng.normal(size=(n_bins, n_inputs)), smoothing, axis=0, mode="wrap")
    weights = rng.uniform(0.2, 1.6, (n_inputs, n_units)) * strength / np.sqrt(n_inputs)
    return (inputs / inputs.std(axis=0)).astype(np.float32) @ weights.astype(np.float32)


def one_update_per_bin(model: Model, n_bins: int, rng: np.random.Generator) -> Ints:
    """The spins, (bins, units), of a single Glauber trajectory that starts from silence."""
    return multi_start(model, -np.ones((1, model.n_units), np.int8), n_bins, rng).after


def spike_times(spins: Ints, bin_size: float, rng: np.random.Generator) -> list[Floats]:
    """One spike for each active bin, in seconds, anywhere in the bin but on its very edge."""
    active = [np.flatnonzero(column > 0) for column in spins.T]
    return [(bins + rng.uniform(0.001, 0.999, len(bins))) * bin_size for bins in active]
