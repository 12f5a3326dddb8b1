"""Integrate-and-fire networks with known synapses, for testing the method."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from spikeising.recording.spikes import Recording, Source, Spans, Units, to_ticks
from spikeising.support.arrays import Floats, Ints
from spikeising.synapses._integrate import integrate

_STEPS_PER_MS = 4
_MEMBRANE_MS = 15.0
_REFRACTORY_MS = 2.5
_NOISE = 0.2


@dataclass(frozen=True)
class Circuit:
    """A kind of network. Voltages are fractions of the distance from reset to threshold.

    `strength` is the median excitatory jump; inhibitory ones are twice as large. The common input
    is `n_drives` trains of Gaussian pulses with standard deviation `drive_ms` and height `drive`,
    which reach each unit with its own gain and a latency of up to `latency_ms`. `n_hidden` more
    units take part and are not recorded. After a spike, another follows within 4 to 6 ms with
    `burst_probability`. Of two spikes within `shadow_ms` in a group of four units, the later is
    lost, as it is to a spike sorter.
    """

    n_units: int = 30
    seconds: float = 1800.0
    density: float = 0.1
    inhibitory: float = 0.5
    strength: float = 0.08
    delays_ms: tuple[float, float] = (0.5, 20.0)
    decay_ms: float = 1.5
    bias: float = 0.5
    drive: float = 0.6
    drive_ms: float = 10.0
    n_drives: int = 2
    latency_ms: int = 10
    n_hidden: int = 0
    burst_probability: float = 0.0
    shadow_ms: float = 0.0


@dataclass(frozen=True)
class Simulation:
    """A recording and its synapses: `weights` and `delays_ms` are indexed [pre, post]."""

    recording: Recording
    weights: Floats
    delays_ms: Floats


def simulate(circuit: Circuit, seed: int, weights: Floats | None = None) -> Simulation:
    """Run a network of this kind, with random synapses unless `weights` gives them."""
    rng = np.random.default_rng(seed)
    n = circuit.n_units + circuit.n_hidden
    if weights is None:
        signs = np.where(rng.permutation(n) < circuit.inhibitory * n, -2.0, 1.0)
        present = (rng.random((n, n)) < circuit.density) & ~np.eye(n, dtype=bool)
        weights = present * signs[:, None] * circuit.strength * rng.lognormal(0, 0.5, (n, n))
    delays = np.ceil(rng.uniform(*circuit.delays_ms, (n, n)) * _STEPS_PER_MS).astype(np.int64)
    steps, units = integrate(
        weights,
        delays,
        circuit.bias + rng.normal(0, 0.05, n),
        _pulses(circuit, rng),
        circuit.drive * rng.uniform(0.2, 1.2, (n, circuit.n_drives)),
        rng.integers(0, circuit.latency_ms + 1, n),
        _STEPS_PER_MS,
        _MEMBRANE_MS * _STEPS_PER_MS,
        circuit.decay_ms * _STEPS_PER_MS,
        round(_REFRACTORY_MS * _STEPS_PER_MS),
        _NOISE,
        circuit.burst_probability,
        rng,
    )
    ticks = to_ticks((steps + rng.random(len(steps))) / _STEPS_PER_MS / 1000)
    seen = range(circuit.n_units)
    recording = Recording(
        tuple(_sorted_out(ticks, units, unit, circuit.shadow_ms) for unit in seen),
        Units(tuple(f"u{unit}" for unit in seen), ("",) * circuit.n_units),
        Spans.between(to_ticks([0, circuit.seconds])),
        Source("simulated integrate-and-fire network"),
    )
    return Simulation(
        recording, weights[np.ix_(seen, seen)], delays[np.ix_(seen, seen)] / _STEPS_PER_MS
    )


def _pulses(circuit: Circuit, rng: np.random.Generator) -> Floats:
    """Pulses of height one, sampled each millisecond, that fill a tenth of the time in all."""
    area = circuit.drive_ms * np.sqrt(2 * np.pi)
    shape = (round(circuit.seconds * 1000), circuit.n_drives)
    onsets = rng.random(shape) < 0.1 / area / circuit.n_drives
    return gaussian_filter1d(onsets * area, circuit.drive_ms, axis=0)


def _sorted_out(ticks: Ints, units: Ints, unit: int, shadow_ms: float) -> Ints:
    own = ticks[units == unit]
    near = np.sort(ticks[(units // 4 == unit // 4) & (units != unit)])
    shadowing = np.searchsorted(near, own) - np.searchsorted(near, own - to_ticks(shadow_ms / 1000))
    return own[shadowing == 0]
