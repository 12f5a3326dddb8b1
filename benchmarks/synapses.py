"""Score `spikeising synapses`, TSPE and the smoothed correlogram on networks with known synapses.

    python benchmarks/synapses.py public DATA     the sets in DATA/synapses
    python benchmarks/synapses.py networks        simulated integrate-and-fire networks
    python benchmarks/synapses.py nulls           shared input, but no synapses
    python benchmarks/synapses.py cost            100 units for an hour
    python benchmarks/synapses.py large           400 units for an hour: time, memory and accuracy
    python benchmarks/synapses.py write FILE      that recording alone, as an HDF5 file

synapses_real.py has the real recordings, and synapses_checks.py takes out each check in turn.
`large` and `write` take --units and --seconds. The `benchmarks` extra installs what this needs.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.metrics import average_precision_score, matthews_corrcoef
from synapses_peers import PEERS
from timing import command, python

from spikeising.io import read_recording, write_mea
from spikeising.recording.spikes import TICKS_PER_SECOND
from spikeising.synapses import find_synapses
from spikeising.synapses.method.memory import memory_needed
from spikeising.synapses.simulate import Circuit, simulate

# The method was developed on seeds under 100.
FIRST_SEED = 1000

NETWORKS = {
    "standard": Circuit(),
    "wide drive": Circuit(drive_ms=25, drive=0.7, n_drives=3, latency_ms=20),
    "weak synapses": Circuit(strength=0.04, seconds=3600, drive=0.8),
    "short delays": Circuit(delays_ms=(0.3, 2), drive_ms=5, drive=0.9, decay_ms=1),
    "slow synapses": Circuit(decay_ms=5, drive_ms=20, strength=0.12),
    "instant synapses": Circuit(decay_ms=0.1, strength=0.05, drive_ms=7, drive=0.8, n_drives=1),
    "strong synapses": Circuit(strength=0.25, bias=0.4, delays_ms=(1, 8), inhibitory=0.3),
    "unrecorded cells": Circuit(n_hidden=60, strength=0.12, density=0.08),
    "bursts and dips": Circuit(burst_probability=0.45, shadow_ms=1, bias=0.45),
    "few spikes": Circuit(bias=0.33, strength=0.15, seconds=1200, drive=0.5),
    "sharp synapses": Circuit(sharp=1, bias=0.45),
    "sharp, bursts and narrow dips": Circuit(
        sharp=0.7, burst_probability=0.3, bursting=0.5, shadow_ms=0.4, bias=0.42
    ),
}
_NULL = Circuit(density=0)
NULLS = {
    "four drives": replace(_NULL, n_drives=4, drive=0.9),
    "wide drive": replace(_NULL, drive_ms=25, drive=0.8, latency_ms=20),
    "fast drive": replace(_NULL, drive_ms=3, drive=1.4),
    "synchrony and dips": replace(_NULL, drive_ms=1.5, drive=1.5, latency_ms=1, shadow_ms=0.8),
    "bursts and dips": replace(_NULL, burst_probability=0.5, shadow_ms=1.5, drive_ms=20),
    "few spikes": replace(_NULL, bias=0.2, seconds=900),
    "synchrony and narrow dips": replace(
        _NULL, drive_ms=1, drive=2, latency_ms=1, shadow_ms=0.4, burst_probability=0.4, bursting=0.5
    ),
}

app = typer.Typer(help=__doc__, add_completion=False)


def scores(recording, weights, peers, delays_ms=None):
    """Average precision of each method over all ordered pairs, and how our decisions fare."""
    tests = find_synapses(recording, threads=1).tests
    z, edge = np.zeros(weights.shape), np.zeros(weights.shape, bool)
    z[tests.pre, tests.post], edge[tests.pre, tests.post] = tests.z, tests.edge
    pairs, true = ~np.eye(len(weights), dtype=bool), weights != 0
    ranked = {"ours": z, **{name: peer(recording) for name, peer in PEERS.items() if peers}}
    row = {
        f"ap_{name}": average_precision_score(true[pairs], np.nan_to_num(np.abs(values[pairs])))
        for name, values in ranked.items()
    }
    row |= {
        "mcc": matthews_corrcoef(true[pairs], edge[pairs]),
        "synapses": true.sum(),
        "found": (edge & true).sum(),
        "false": (edge & ~true).sum(),
        "wrong_sign": (edge & (z * weights < 0)).sum(),
    }
    if delays_ms is not None:
        errors = np.abs(tests.delay_ms - delays_ms[tests.pre, tests.post])
        row["delay_error_ms"] = np.median(errors[(edge & true)[tests.pre, tests.post]])
    return row


def public_sets(data):
    """The name, the recording and the true weights, [pre, post], of each set."""
    for truth in sorted((data / "synapses").glob("*_truth.csv")):
        name = truth.stem.removesuffix("_truth")
        recording = read_recording(truth.with_name(f"{name}.h5"))
        names = list(recording.units.names)
        table = pd.read_csv(truth).pivot(index="pre", columns="post", values="weight")
        yield name, recording, table.reindex(index=names, columns=names).fillna(0).values


def seeded_networks(seeds):
    for number, (name, circuit) in enumerate(NETWORKS.items()):
        yield from ((name, circuit, FIRST_SEED + number + 10 * n) for n in range(seeds))


def seeded_nulls(seeds):
    for number, (name, circuit) in enumerate(NULLS.items()):
        yield from ((name, circuit, FIRST_SEED + number + 6 * n) for n in range(seeds))


@app.command()
def public(data: Path, peers: bool = True):
    rows = {name: scores(*known, peers) for name, *known in public_sets(data)}
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


@app.command()
def networks(seeds: int = 2, peers: bool = True, only: str = ""):
    rows = {}
    for name, circuit, seed in seeded_networks(seeds):
        if only in name:
            truth = simulate(circuit, seed)
            rows[name, seed] = scores(truth.recording, truth.weights, peers, truth.delays_ms)
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


@app.command()
def nulls(seeds: int = 3):
    for name, circuit, seed in seeded_nulls(seeds):
        tests = find_synapses(simulate(circuit, seed).recording, threads=1).tests
        low = np.mean(tests.p < 0.01)
        print(f"{name}: {tests.edge.sum()} edges; p < 0.01 in {low:.2%} of pairs", flush=True)


def whole_command(recording, folder, threads):
    return command("synapses", recording, "-o", folder, "--threads", threads)


def save(path, recording):
    write_mea(path, [ticks / TICKS_PER_SECOND for ticks in recording.spikes], recording.units.names)


@app.command()
def cost(recording: Path | None = None):
    """The whole command on one thread, beside TSPE. By default, on a simulated network."""
    with tempfile.TemporaryDirectory() as scratch:
        if recording is None:
            recording = Path(scratch, "network.h5")
            circuit = Circuit(n_units=100, seconds=3600, density=0.05)
            save(recording, simulate(circuit, FIRST_SEED).recording)
        print(f"{sum(map(len, read_recording(recording).spikes)):,} spikes")
        print("ours:", whole_command(recording, f"{scratch}/out", 1))
        print("TSPE:", python(__file__, "tspe", recording))


@app.command()
def write(path: Path, units: int = 400, seconds: float = 3600):
    """Simulate cells at about 5 Hz with four inputs each, or one in five of the others if few."""
    circuit = Circuit(n_units=units, seconds=seconds, density=min(4 / units, 0.2), bias=0.54)
    truth = simulate(circuit, FIRST_SEED)
    save(path, truth.recording)
    np.save(path.with_suffix(".npy"), truth.weights)


@app.command()
def large(units: int = 400, seconds: float = 3600, threads: int = 2):
    """The whole command on the recording of `write`, beside the memory that it expects to need."""
    with tempfile.TemporaryDirectory() as scratch:
        recording = Path(scratch, "network.h5")
        # In a process of its own, because a child's peak memory starts at its parent's.
        python(__file__, "write", recording, "--units", units, "--seconds", seconds)
        print(whole_command(recording, f"{scratch}/out", threads))
        shared, per_thread = memory_needed(read_recording(recording))
        print(f"expected, beyond the libraries: {(shared + threads * per_thread) / 1e9:.2f} GB")
        edge = pd.read_csv(f"{scratch}/out/pairs.csv").edge
        true = np.load(recording.with_suffix(".npy"))[~np.eye(units, dtype=bool)] != 0
        print(f"found {(edge & true).sum()} of {true.sum()}; {(edge & ~true).sum()} false")


@app.command(hidden=True)
def tspe(recording: Path):
    PEERS["tspe"](read_recording(recording))


if __name__ == "__main__":
    app()
