"""How often `compare` finds planted changes, and how often it reports ones that are not there.

    python -m benchmarks.conditions [--seeds N] [--sessions N] [--data FOLDER] [WORD ...]

Only the cases whose names hold one of the words are run. With the folder of public recordings,
each is also split into alternating blocks, which differ by chance alone.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

import spikeising as si
from benchmarks import backgrounds, cases
from spikeising.conditions.differences import contrasts
from spikeising.conditions.method.comparable import sorting_errors
from spikeising.conditions.method.halves import split_estimates
from spikeising.conditions.method.reactivation import measure_reactivation
from spikeising.conditions.method.similarity import similarity
from spikeising.model.dynamics import hidden_updates
from spikeising.model.planted import planted_model, slow_drive, spike_times
from spikeising.network.workflow import prepare
from spikeising.synapses.simulate import Circuit, simulate

N_UNITS = 20
LAYERS = ("functional", "synchronous", "edge")


def fit(source, **options):
    return si.fit(source, threads=1, **options)


def search(source, **options):
    return si.find_synapses(source, threads=1, **options)


def thinned(rng, trains, shares):
    shares = np.broadcast_to(shares, len(trains))
    return [t[rng.random(len(t)) < share] for t, share in zip(trains, shares, strict=True)]


def glauber(rng, minutes=(15, 15), activity=0.08, raised=0.0, n_changes=0, drive=0.0):
    """One network twice. Half of the changes abolish an edge, and half make one of 0.25."""
    before = planted_model(N_UNITS, 30, rng, (0.2, 0.35), activity)
    change, (a, b) = np.zeros((N_UNITS, N_UNITS)), np.triu_indices(N_UNITS, 1)
    for is_edge in (True, False):
        among = np.flatnonzero((before.couplings[a, b] != 0) == is_edge)
        for pair in rng.choice(among, n_changes // 2, replace=False):
            old = before.couplings[a[pair], b[pair]]
            change[a[pair], b[pair]] = -old if is_edge else rng.choice([-0.25, 0.25])
    change += change.T
    fields = before.fields + 0.84 * change.sum(axis=1) + raised
    after = si.Model(before.couplings + change, fields, before.update_rates)
    n_first, n_second = map(cases.bins_in, minutes)
    shared = slow_drive(n_first + n_second, N_UNITS, 2, rng, 40, drive)
    spins = (
        hidden_updates(before, n_first, rng, shared[:n_first]),
        hidden_updates(after, n_second, rng, shared[n_first:]),
    )
    fits = [fit(spike_times(one, cases.BIN, rng), time_unit="s") for one in spins]
    return fits, {"functional": change != 0, "edge": change != 0}


def driven(rng, shares=(1, 1), minutes=(15, 15), hertz=(3, 15)):
    """Poisson units that follow two shared inputs of about 100 ms. `shares` scale their rates."""
    loadings, rates = rng.normal(0, 0.6, (N_UNITS, 2)), np.geomspace(*hertz, N_UNITS)
    fits = []
    for share, length in zip(shares, minutes, strict=True):
        inputs = gaussian_filter1d(rng.normal(size=(2, length * 60_000)), 100, axis=1)
        gains = np.exp(loadings @ (inputs / inputs.std()))
        trains = map(partial(backgrounds.poisson, rng), gains, rates * share)
        fits.append(fit(list(trains), time_unit="s"))
    return fits, {}


def synchrony(rng, n_changes=0, shares=(1, 1)):
    """Eight pairs answer a common event at 0.7 Hz. In the second condition, some no longer do."""
    rates, fits, changed = rng.uniform(3, 10, N_UNITS), [], np.zeros((N_UNITS, N_UNITS), bool)
    for second, share in enumerate(shares):
        trains = [rng.uniform(0, 900, rng.poisson(900 * rate)) for rate in rates]
        for pair in range(8):
            events = rng.uniform(0, 900, 630)
            for unit in (2 * pair, 2 * pair + 1):
                if second and pair < n_changes:
                    events, changed[2 * pair, 2 * pair + 1] = rng.uniform(0, 900, 630), True
                trains[unit] = np.append(trains[unit], events + rng.uniform(0, 0.005, 630))
        fits.append(fit(thinned(rng, list(map(np.sort, trains)), share), time_unit="s"))
    return fits, {"synchronous": changed | changed.T}


def transmitting(rng, n_changes=0, gain=1.0, minutes=(15, 15), order=range(N_UNITS)):
    """Ten synapses pass 4 to 12% of spikes, whatever the `gain` on rates. Changes halve them."""
    rates, chances = rng.uniform(4, 10, N_UNITS), rng.uniform(0.04, 0.12, 10)
    delays, results = rng.uniform(0.001, 0.004, 10), []
    changed = np.zeros((N_UNITS, N_UNITS), bool)
    for second, length in enumerate(60 * np.array(minutes)):
        trains = [rng.uniform(0, length, rng.poisson(length * r * gain**second)) for r in rates]
        for pair, (chance, delay) in enumerate(zip(chances, delays, strict=True)):
            if second and pair < n_changes:
                chance, changed[2 * pair, 2 * pair + 1] = chance / 2, True
            passed = trains[2 * pair][rng.random(len(trains[2 * pair])) < chance]
            arrivals = passed + delay + rng.exponential(0.001, len(passed))
            trains[2 * pair + 1] = np.append(trains[2 * pair + 1], arrivals)
        results.append(search([np.sort(trains[unit]) for unit in order], time_unit="s"))
    return results, {"edge": changed}


def circuit(rng, n_changes=0, bias=0.5, minutes=(30, 30), **kind):
    """Integrate-and-fire cells under fast shared input. Changes abolish clear synapses."""
    first = Circuit(N_UNITS, 60 * minutes[0], strength=0.12, **kind)
    seed = int(rng.integers(10**6))
    weights = simulate(replace(first, seconds=1), seed).weights
    before = search(simulate(first, seed, weights).recording)
    clear = before.tests.z[before.tests.edge] ** 2 > 7**2
    changed = np.zeros((N_UNITS, N_UNITS), bool)
    for row in rng.permutation(np.flatnonzero(before.tests.edge)[clear])[:n_changes]:
        changed[before.tests.pre[row], before.tests.post[row]] = True
    changed &= weights != 0
    # The same seed gives the same delays. Only time after the first run's is new.
    second = replace(first, seconds=60 * sum(minutes), bias=bias)
    recording = simulate(second, seed, weights * ~changed).recording
    trains = [ticks[ticks > first.seconds * 1e9] / 1e9 for ticks in recording.spikes]
    after = search(dict(zip(recording.units.names, trains, strict=True)), time_unit="s")
    return [before, after], {"edge": changed}


def rewired(rng):
    """Shared inputs couple all pairs. Six units get new weights, which changes 52% of the pairs."""
    loadings, rates, fits = rng.normal(0, 0.6, (N_UNITS, 2)), np.geomspace(1, 10, N_UNITS), []
    for _ in "12":
        inputs = gaussian_filter1d(rng.normal(size=(2, 15 * 60_000)), 100, axis=1)
        gains = np.exp(loadings @ (inputs / inputs.std()))
        trains = map(partial(backgrounds.poisson, rng), gains, rates)
        fits.append(fit(list(trains), time_unit="s"))
        loadings[rng.choice(N_UNITS, 6, replace=False)] = rng.normal(0, 0.6, (6, 2))
    return fits, None


def unrelated(rng):
    """Two networks that have only their rates in common, so that they must not be called alike."""
    activity = np.geomspace(0.004, 0.2, N_UNITS)
    return [fit(cases.planted(rng, N_UNITS, 30, 10, activity=activity).trains) for _ in "12"], None


def alternating(rng, path, analyse, block=20.0, share=1.0, window=None):
    """Odd blocks against even ones, of which only a `share` of the spikes is kept."""
    trains = cases.read(path)
    start, stop = window or (min(map(np.min, trains)), max(map(np.max, trains)))
    starts = np.arange(np.ceil(start + block * rng.random()), stop - block, block)
    epochs = np.column_stack([starts, starts + block])
    sources = trains, thinned(rng, trains, share)
    return [analyse(sources[n], time_unit="s", epochs=epochs[n::2].tolist()) for n in (0, 1)], {}


RARE = np.geomspace(0.002, 0.15, N_UNITS)
SIMULATED = {
    "fit: 10 changes": partial(glauber, n_changes=10),
    "fit: 10 changes, higher rates": partial(glauber, n_changes=10, raised=0.15),
    "fit: 10 changes, shared drive": partial(glauber, n_changes=10, drive=0.3),
    "fit: 4 changes of synchrony": partial(synchrony, n_changes=4),
    "fit: half of the edges moved": partial(glauber, n_changes=30),
    "fit: half of all pairs changed": rewired,
    "fit: the same": glauber,
    "fit: higher rates": partial(glauber, raised=0.25),
    "fit: rare units, 5 and 30 min": partial(glauber, minutes=(5, 30), activity=RARE),
    "fit: synchrony, half the rates": partial(synchrony, shares=(1, 0.5)),
    "fit: shared drive, 5 and 30 min": partial(driven, minutes=(5, 30), hertz=(0.2, 15)),
    "fit: shared drive, thrice the rates": partial(driven, shares=(1, 3)),
    "fit: unrelated networks": unrelated,
    "synapses: 5 halved": partial(transmitting, n_changes=5),
    "synapses: 8 abolished, shared drive": partial(circuit, n_changes=8),
    "synapses: unrelated networks": lambda rng: (
        [transmitting(rng, order=rng.permutation(N_UNITS), minutes=[15])[0][0] for _ in "12"],
        None,
    ),
    "synapses: twice the rates": partial(transmitting, gain=2),
    "synapses: bursts, 10 and 40 min": partial(circuit, minutes=(10, 40), burst_probability=0.3),
    "synapses: depolarised": partial(circuit, bias=0.6),
}


def sleep_task_sleep(
    rng,
    replayed=0.0,
    lasting=3,
    gain=1.0,
    scatter=0.0,
    drift=0.0,
    minutes=(10, 10, 10),
    turnover=False,
):
    """Poisson units of 0.5 to 8 Hz, in which assemblies of five fire together for 100 ms at a time.

    Three assemblies belong to the task, and are `replayed` after it at this share of their rate.
    Others are `lasting`, and are active throughout; with `turnover`, each gives way to another in
    the course of the session. After the task all rates are `gain` times as high. From the task on,
    each unit's log rate is moved by `scatter`, and it starts to `drift` by so much in ten minutes.
    """
    rates, step = rng.permutation(np.geomspace(0.5, 8, N_UNITS)), 0.1
    phase = np.repeat(range(3), np.multiply(minutes, 600))
    seconds, gains = np.arange(len(phase)) * step, np.ones((len(phase), N_UNITS))
    progress = seconds / seconds[-1]
    activity = [np.array([0, 1, replayed])[phase]] * 3
    activity += ([progress, 1 - progress] if turnover else [1]) * lasting
    for share in activity:
        events = rng.random(len(phase)) < 0.02 * share
        gains[np.ix_(events, rng.choice(N_UNITS, 5, replace=False))] += 8
    since = np.maximum(seconds - 60 * minutes[0], 0)[:, None] / 600
    gains *= np.exp(
        rng.normal(0, drift, N_UNITS) * since + rng.normal(0, scatter, N_UNITS) * (since > 0)
    )
    counts = rng.poisson(gains * rates * step * np.where(phase == 2, gain, 1)[:, None])
    trains = [np.sort(np.repeat(seconds, n) + rng.uniform(0, step, n.sum())) for n in counts.T]
    ends = 60 * np.cumsum([0, *minutes])
    return trains, [(*ends[n : n + 2], name) for n, name in enumerate(("pre", "task", "post"))]


REACTIVATION = {
    "reactivation: planted": {"replayed": 0.5},
    "reactivation: planted, half the rates": {"replayed": 0.5, "gain": 0.5},
    "reactivation: planted, strong": {"replayed": 1, "minutes": (20, 20, 20)},
    "reactivation: none": {},
    "reactivation: none, independent in sleep": {"lasting": 0},
    "reactivation: none, rates of the task and doubled": {"scatter": 0.5, "gain": 2},
    "reactivation: none, 5 and 20 min of sleep": {"minutes": (5, 10, 20)},
    "reactivation: none, rates drift": {"drift": 0.5},
    "reactivation: none, assemblies drift": {"turnover": True},
}


def reactivation(rng, **scenario):
    """The table of `--reactivation`, without the fits of the conditions, which it does not use."""
    trains, epochs = sleep_task_sleep(rng, **scenario)
    binned, settings, _ = zip(
        *(prepare(trains, time_unit="s", epochs=[row[:2]]) for row in epochs), strict=True
    )
    table = measure_reactivation(binned, settings[0], [], threads=1).tests
    found = (table.ci_low > 0) & (table.p <= 0.025)
    return table.assign(**{"p < 0.05": table.p < 0.05, "found": found, "by either": found.any()})


def recorded(folder):
    heading = folder / "head_direction/recording.h5"
    tetrodes, culture = folder / "recordings/A2929-200711", folder / "recordings/mea_cortex.h5"
    awake = partial(alternating, path=heading, analyse=fit, window=(0, 2120))
    return {
        "fit: blocks of head direction": awake,
        "fit: blocks of head direction, half the rates": partial(awake, share=0.5),
        "fit: blocks of place cells": partial(
            alternating, path=folder / "recordings/tetrodes.mat", analyse=fit, window=(4430, 5370)
        ),
        "fit: blocks of a culture": partial(alternating, path=culture, analyse=fit),
        "synapses: blocks of a culture": partial(alternating, path=culture, analyse=search),
        "synapses: blocks of A2929": partial(alternating, path=tetrodes, analyse=search),
    }


def score(results, truth):
    """A row for each layer. `truth` marks the changed pairs, by layer; None for unrelated ones."""
    layers = LAYERS if isinstance(results[0], si.Result) else ["edge"]
    halves = [split_estimates(result, layers, threads=1) for result in results]
    for layer, contrast in contrasts(*results, layers, sorting_errors(results), threads=1).items():
        both = (own[layer].of_pairs(contrast, r) for own, r in zip(halves, results, strict=True))
        alike = similarity(*both, contrast)
        row = {"layer": layer, "r": alike.correlation, "ceiling": alike.ceiling}
        row["called alike"] = float(alike.p < 0.05)
        if truth is not None:
            units = np.array([int(name.lstrip("u")) for name in contrast.names])
            a, b = (units[end] for end in contrast.ends)
            planted = truth[layer][a, b] if layer in truth else np.zeros(len(a), bool)
            row["found"] = contrast.changed[planted].mean() if planted.any() else np.nan
            row["changed"] = contrast.changed.sum()
            row["false"] = contrast.changed[~planted].sum()
            row["p < 0.05"] = np.mean(contrast.p[~planted] < 0.05)
        yield row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sessions", type=int, default=60, help="runs of each reactivation case")
    parser.add_argument("--data", type=Path)
    given = parser.parse_args()
    for name, make in (SIMULATED | (recorded(given.data) if given.data else {})).items():
        if any(word in name for word in given.words):
            runs = (make(np.random.default_rng(seed)) for seed in range(given.seeds))
            table = pd.DataFrame([row for run in runs for row in score(*run)])
            print(name, table.groupby("layer").mean().round(3), sep="\n", flush=True)
    for name, scenario in REACTIVATION.items():
        if any(word in name for word in given.words):
            runs = (np.random.default_rng(seed) for seed in range(given.sessions))
            table = pd.concat(reactivation(rng, **scenario) for rng in runs)
            print(name, table.groupby("measure").mean().round(3).to_string(), sep="\n", flush=True)
