"""Recordings whose true network is known, and how well the default analysis finds it."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from spikeising.io import load, read_recording
from spikeising.model.dynamics import hidden_updates
from spikeising.model.ising import LOG_ODDS_PER_COUPLING, Model
from spikeising.model.planted import one_update_per_bin, planted_model, slow_drive, spike_times
from spikeising.network.method.binning import bin_recording
from spikeising.network.method.network import infer_network
from spikeising.network.method.refit import refit_pairs
from spikeising.network.method.settings import Settings
from spikeising.recording.screening import screen
from spikeising.recording.spikes import to_ticks
from spikeising.stats.pairs import pair_values

BIN = 0.02
SIZEABLE = 0.05


class Case(NamedTuple):
    """Spike times in seconds, with what is true of them.

    `truth` holds the couplings J. `linked` marks pairs that are connected in some other way, whose
    J is not known. With neither, all units are uncoupled. `trials` are a stimulus's repeats.
    """

    trains: list
    truth: np.ndarray | None = None
    trials: np.ndarray | None = None
    linked: np.ndarray | None = None


def infer(case, threads=None, **options):
    """The steps of `fit` up to the refitted edges, without its checks."""
    settings = Settings(**options)
    recording = read_recording(case.trains, time_unit="s", trials=case.trials)
    binned = bin_recording(screen(recording, settings.bin_size), settings)
    network, regression, *_ = infer_network(binned.data, settings, threads)
    refitted = refit_pairs(regression, network.selection.edges, False) / LOG_ODDS_PER_COUPLING
    return network, refitted, np.flatnonzero([not reason for reason in binned.units.excluded])


def score(case, network, refitted, fitted):
    evidence, edges = network.evidence, network.selection.edges
    scores = {"edges": edges.sum(), "functional": network.functional.found.sum()}
    scores["gap"] = network.selection.gap is not None
    if synchronous := network.synchronous:
        scores["synchronous"] = synchronous.found.sum()
        scores["negative"] = (synchronous.found & (synchronous.value < 0)).sum()
        scores["in_step"] = network.in_step.mean()
    if case.linked is not None:
        linked = pair_values(case.linked[np.ix_(fitted, fitted)], directed=False) > 0
        for name, found in (("edges", edges), ("synchronous", synchronous.found)):
            scores[f"as_{name}"] = found[linked].mean()
            scores[f"other_{name}"] = found[~linked].sum()
    if case.truth is None or not case.truth.any():
        return scores
    truth = pair_values(case.truth[np.ix_(fitted, fitted)], directed=False)
    sizeable = np.count_nonzero(np.triu(np.abs(case.truth) >= SIZEABLE))
    return scores | {
        "found": (edges & (np.abs(truth) >= SIZEABLE)).sum() / sizeable,
        "false_share": (edges & (truth == 0)).sum() / max(edges.sum(), 1),
        "slope": evidence.unshrunk @ truth / (truth @ truth),
        "penalised_slope": evidence.coupling @ truth / (truth @ truth),
        "refitted_slope": pair_values(refitted, directed=False) @ truth / (truth @ truth),
        "coverage": np.mean((evidence.low < truth) & (truth < evidence.high)),
        "layers_differ": (edges != network.functional.found).sum() / max(edges.sum(), 1),
    }


def read(path, **options):
    return [train.magnitude for train in load(path, **options).spiketrains if len(train)]


def read_repeats(folder):
    return np.loadtxt(folder / "retina_repeats.csv", delimiter=",", skiprows=1)


def bins_in(minutes):
    return round(minutes * 60 / BIN)


def planted(rng, n_units=30, n_edges=45, minutes=30, inputs=0, drive=0.4, signs=False, **model):
    """Glauber dynamics with hidden updates, under `inputs` shared inputs of 0.5 to 1 s."""
    truth = planted_model(n_units, n_edges, rng, **model)
    fields = None
    if inputs:
        fields = slow_drive(bins_in(minutes), n_units, inputs, rng, rng.uniform(25, 50), drive)
        fields *= rng.choice([-1, 1], n_units) if signs else 1
    spins = hidden_updates(truth, bins_in(minutes), rng, fields)
    return Case(spike_times(spins, BIN, rng), truth.couplings)


def coupled_by(rng, couplings, activity=0.1, minutes=30):
    """Glauber dynamics with these couplings, and fields that give each unit this `activity`."""
    wanted = 2 * activity - 1
    fields = np.arctanh(wanted) - wanted * couplings.sum(axis=1)
    for attempt in range(20):
        model = Model.of(couplings, fields, 0.6)
        reached = np.tanh(model.local_fields(hidden_updates(model, 3000, rng))).mean(axis=0)
        fields = fields + (np.arctanh(wanted) - np.arctanh(0.9999 * reached)) / (4 + attempt)
    spins = hidden_updates(Model.of(couplings, fields, 0.6), bins_in(minutes), rng)
    return Case(spike_times(spins, BIN, rng), couplings)


def dense(rng, n_units=30, minutes=30):
    """Half of all pairs at 0.1. At higher rates such a network would run away."""
    couplings = 0.1 * np.triu(rng.random((n_units, n_units)) < 0.5, 1)
    return coupled_by(rng, couplings + couplings.T, 0.03, minutes)


def ring(rng, n_units=30, minutes=30):
    angles = 2 * np.pi * np.arange(n_units) / n_units
    couplings = 0.12 * np.cos(angles[:, None] - angles) * (1 - np.eye(n_units))
    return coupled_by(rng, couplings.round(12), minutes=minutes)


def all_alike(rng, n_units=6, minutes=30):
    return coupled_by(rng, 0.15 * (1 - np.eye(n_units)), minutes=minutes)


def moved_apart(rng, trains):
    """Each unit moved in time by its own large offset, wrapping around at the end."""
    start, stop = min(map(np.min, trains)), max(map(np.max, trains))
    length = (stop - start) // BIN * BIN
    places = rng.permutation(len(trains)) + rng.uniform(0, 0.5, len(trains))
    offsets = np.round(places / len(trains) * length / BIN) * BIN
    return Case([np.sort((t - start + o) % length) for t, o in zip(trains, offsets, strict=True)])


def spread_rates(rng):
    """Rates from 0.5 to 10 Hz."""
    return planted(rng, activity=np.geomspace(0.5, 10, 30) * BIN)


def single_updates(rng, n_units=30, n_edges=45, n_bins=10**6):
    truth = planted_model(n_units, n_edges, rng)
    return Case(spike_times(one_update_per_bin(truth, n_bins, rng), BIN, rng), truth.couplings)


def binned(trains, n_bins=None):
    indices = [to_ticks(train) // to_ticks(BIN) for train in trains]
    active = np.zeros((n_bins or max(index[-1] for index in indices) + 1, len(trains)), dtype=bool)
    for unit, index in enumerate(indices):
        active[index[(index >= 0) & (index < len(active))], unit] = True
    return active


def most_active(trains, count):
    return sorted(trains, key=len, reverse=True)[:count]


def following_population(rng, trains, smoothing=1, n_units=None):
    """Independent units that each follow the recording's population rate: all, or a few."""
    active = binned(trains)
    rate = uniform_filter1d(active.sum(axis=1).astype(float), smoothing)
    means = active.mean(axis=0)
    chances = np.outer(rate / rate.mean(), rng.choice(means, n_units) if n_units else means)
    return Case(spike_times(rng.random(chances.shape) < chances, BIN, rng))


def following_own_rates(rng, trains, smoothing=10):
    """Independent units that each follow their own rate in the recording, over 200 ms."""
    chances = uniform_filter1d(binned(trains).astype(float), smoothing, axis=0)
    return Case(spike_times(rng.random(chances.shape) < chances, BIN, rng))


def planted_under_stimulus(rng, trains, repeats, n_edges=45):
    """Planted edges among units that have the recording's mean responses to its repeats."""
    length = int(np.diff(repeats).min() / BIN)
    responses = np.mean(
        [binned([train - start for train in trains], length) for start in repeats[:, 0]], axis=0
    )
    chances = np.clip(responses + 0.2 * responses.mean(axis=0), 0, 0.9)
    truth = planted_model(len(trains), n_edges, rng, activity=chances.mean(axis=0), update_rate=0.9)
    fields = np.arctanh(2 * chances - 1) - np.arctanh(2 * chances.mean(axis=0) - 1)
    spins = hidden_updates(truth, length * len(repeats), rng, np.tile(fields, (len(repeats), 1)))
    starts = np.arange(len(repeats)) * length * BIN
    trials = np.column_stack([starts, starts + length * BIN])
    return Case(spike_times(spins, BIN, rng), truth.couplings, trials)


def shuffled_blocks(rng, trains):
    """Each unit's 10 s blocks in an order of its own."""
    active = binned(trains)
    blocks = active[: len(active) // 500 * 500].reshape(-1, 500, len(trains))
    columns = [rng.permutation(blocks[..., unit]).ravel() for unit in range(len(trains))]
    return Case(spike_times(np.column_stack(columns), BIN, rng))


def shifted_repeats(rng, trains, repeats, given=None):
    """Each unit moved by a different number of whole repeats, of which `given` are declared."""
    starts, length = repeats[:, 0], np.diff(repeats).min()
    moved = []
    for train, shift in zip(trains, rng.permutation(len(starts)), strict=False):
        trial = np.searchsorted(starts, train, side="right") - 1
        within = train - starts[trial]
        inside = (trial >= 0) & (within < length)
        moved.append(np.sort(starts[(trial + shift) % len(starts)][inside] + within[inside]))
    return Case(moved, trials=np.column_stack([starts, starts + length])[:given])
