"""Glauber dynamics: simulating a model, with updates that are known or hidden."""

from typing import NamedTuple

import numpy as np

from spikeising.model.ising import Model
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

_BLOCK = 4096


class Samples(NamedTuple):
    """Updates of one unit each: the paper's (sigma^0, I, sigma^1). Spins are (samples, units)."""

    before: Ints
    updated: Ints
    after: Ints


def random_spins(n_samples: int, n_units: int, rng: np.random.Generator) -> Ints:
    """Uniformly drawn states."""
    return rng.integers(2, size=(n_samples, n_units), dtype=np.int8) * 2 - 1


def multi_start(model: Model, starts: Ints, n_steps: int, rng: np.random.Generator) -> Samples:
    """`n_steps` updates from each row of `starts`, each of one unit that is chosen uniformly."""
    updated = rng.integers(model.n_units, size=len(starts) * n_steps)
    noise = rng.logistic(size=len(updated)) / 2
    starts = np.ascontiguousarray(starts, dtype=np.int8)
    before, after = _update_in_turn(model.directed, model.fields, starts, updated, noise)
    return Samples(before, updated, after)


def trajectory(model: Model, n_steps: int, rng: np.random.Generator) -> Samples:
    """The paper's T-regime: one run from a random state."""
    return multi_start(model, random_spins(1, model.n_units, rng), n_steps, rng)


def m_regime(model: Model, n_samples: int, rng: np.random.Generator) -> Samples:
    """The paper's M-regime: one update from each of many random states."""
    return multi_start(model, random_spins(n_samples, model.n_units, rng), 1, rng)


def hidden_updates(
    model: Model,
    n_bins: int,
    rng: np.random.Generator,
    drive: Floats | None = None,
    start: Ints | None = None,
) -> Ints:
    """The spins, (bins, units), when each unit is updated in each bin at its own rate.

    `drive`, (bins, units), is added to the fields. The run starts from silence, or from `start`.
    """
    spins = np.empty((n_bins, model.n_units), dtype=np.int8)
    state = np.full(model.n_units, -1, dtype=np.int8) if start is None else start.astype(np.int8)
    outputs = np.ascontiguousarray(model.directed.T)
    for first in range(0, n_bins, _BLOCK):
        block = spins[first : first + _BLOCK]
        noise = rng.logistic(size=block.shape) / 2
        if drive is not None:
            noise -= drive[first : first + _BLOCK]
        updated = rng.random(block.shape) < model.update_rates
        _update_together(outputs, model.local_fields(state), state, updated, noise, block)
        state = block[-1]
    return spins


# A field exceeds half a logistic variate with probability sigmoid(2A), which is the Glauber rule.
@compiled
def _update_in_turn(
    inputs: Floats, fields: Floats, starts: Ints, updated: Ints, noise: Floats
) -> tuple[Ints, Ints]:
    before = np.empty((len(updated), len(fields)), np.int8)
    after = np.empty_like(before)
    n_steps = len(updated) // max(len(starts), 1)
    for step, unit in enumerate(updated):
        state = starts[step // n_steps] if step % n_steps == 0 else after[step - 1]
        field = fields[unit]
        for other, spin in enumerate(state):
            before[step, other] = after[step, other] = spin
            field += inputs[unit, other] * spin
        after[step, unit] = 1 if field > noise[step] else -1
    return before, after


@compiled
def _update_together(
    outputs: Floats, fields: Floats, state: Ints, updated: np.ndarray, noise: Floats, spins: Ints
) -> None:
    for row in range(len(spins)):
        for unit, spin in enumerate(state):
            drawn = 1 if fields[unit] > noise[row, unit] else -1
            spins[row, unit] = drawn if updated[row, unit] else spin
        for unit, spin in enumerate(spins[row]):
            if spin != state[unit]:
                for other in range(len(fields)):
                    fields[other] += 2 * spin * outputs[unit, other]
        state = spins[row]
