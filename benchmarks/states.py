"""`find_states` on real recordings, planted assemblies and nulls, beside other models.

    python -m benchmarks.states FOLDER [--seeds 5] [--only PATTERN] [--recordings PATTERN]

FOLDER holds the public recordings that docs/benchmarks.md lists. The exit status is 1 if a
requirement is missed.
"""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from scipy.special import logit

import spikeising as si
from benchmarks import cases
from benchmarks.timing import command
from spikeising.io import write_mea
from spikeising.states.method import em
from spikeising.states.method.blocks import alternate_blocks, during
from spikeising.states.method.inference import Design
from spikeising.states.method.model import StateModel
from spikeising.states.method.search import Split, constant_rates
from spikeising.states.workflow import prepare
from spikeising.support.parallel import serial_blas

BIN = 0.02
SAMPLE = Path(__file__).parents[1] / "sample_data" / "recording.h5"
# The file, its options, and the gain to reach: that of 32 fixed states with couplings (retina: 48).
RECORDINGS = {
    "head direction": ("head_direction/recording.h5", {"stop": 2120}, 1.71),
    "culture": ("recordings/mea_cortex.h5", {}, 3.88),
    "waves": ("recordings/mea_retina_waves.h5", {}, 5.81),
    "probe": ("recordings/A2929-200711", {}, 1.31),
    "tetrodes": ("recordings/tetrodes.mat", {}, 1.10),
    "retina": ("recordings/retina.h5", {}, 1.13),
}
HISTORY = ((1, 1), (2, 3), (4, 7), (8, 15), (16, 31))


def assemblies(overlap=0, n_units=30, n=4, size=6):
    """Membership, (states, units). State 0 has no members."""
    members = np.zeros((n + 1, n_units), bool)
    for k in range(n):
        members[k + 1, k * (size - overlap) + np.arange(size)] = True
    return members


def visits(rng, n_states, seconds, dwell=1.0):
    """Each bin's state, with a jump to any other after `dwell` seconds on average."""
    n_bins = round(seconds / BIN)
    return (
        np.cumsum((rng.random(n_bins) < BIN / dwell) * rng.integers(1, n_states, n_bins)) % n_states
    )


def trains_of(rng, rates):
    """Poisson spikes by name, from rates in hertz, (bins, units)."""
    bins = (np.repeat(np.arange(len(rates)), rng.poisson(own * BIN)) for own in rates.T)
    return {f"u{u}": np.sort(b + rng.random(len(b))) * BIN for u, b in enumerate(bins)}


def planted(rng, members, seconds=600, low=2.0, high=25.0):
    path = visits(rng, len(members), seconds)
    return trains_of(rng, np.where(members, np.float32(high), np.float32(low))[path]), path


def recovery(found, members, path):
    """Whether the states have just the planted members, and the share of bins that are right."""
    decoded = found.probabilities.to_numpy().argmax(axis=1)
    truth = path[(found.probabilities.index / BIN).astype(int)]
    together = pd.crosstab(truth, decoded).to_numpy()
    rows, columns = linear_sum_assignment(-together)
    named = found.rates["member"].to_numpy().reshape(-1, members.shape[1])
    exact = named.shape == members.shape and (named[columns] == members[rows]).all()
    return bool(exact), together[rows, columns].sum() / len(truth)


def three_conditions(rng, seconds=200):
    """A task with assemblies. Around it units drift and burst alone. After it there is replay."""
    members, n_bins = assemblies(), round(seconds / BIN)
    task = np.where(members, 25.0, 2.0)[visits(rng, 5, seconds)]
    gains = rng.lognormal(0, 0.7, 30) * np.linspace(0.5, 1.5, n_bins)[:, None]
    bursts = [np.column_stack([visits(rng, 5, seconds, 0.3) for _ in range(30)]) for _ in "ab"]
    before, after = (gains * np.where(own == 0, 6.0, 1.0) for own in bursts)
    replayed = visits(rng, 40, seconds, 0.1)
    after += 15.0 * members[np.where(replayed < 5, replayed, 0)]
    epochs = [
        (k * seconds, (k + 1) * seconds, name) for k, name in enumerate(["pre", "task", "post"])
    ]
    return trains_of(rng, np.vstack([before, task, after])), epochs


def real(arguments):
    for name, (file, options, gain) in RECORDINGS.items():
        if re.search(arguments.recordings, name):
            yield name, arguments.folder / file, options, gain


def moments(activity):
    """Rates, and covariances of different units in one bin and the next, of (bins, units)."""
    x, others = activity.astype(np.float64), ~np.eye(activity.shape[1], dtype=bool)
    rates = x.sum(axis=0) / x.shape[0]
    products = (x.T @ x, x[:-1].T @ x[1:])
    return [rates, *((p.toarray() / x.shape[0] - np.outer(rates, rates))[others] for p in products)]


def errors(model, data):
    return np.array(
        [np.linalg.norm(m - d) / np.linalg.norm(d) for m, d in zip(model, data, strict=True)]
    )


def binned(twin, names):
    by_name = {
        train.name: np.unique(train.magnitude // BIN).astype(int) for train in twin.spiketrains
    }
    rows = [by_name[name] for name in names]
    where = np.concatenate(rows), np.repeat(np.arange(len(rows)), [*map(len, rows)])
    return sparse.csr_array(
        (np.ones(len(where[0])), where), (round(twin.t_stop.item() / BIN), len(rows))
    )


def recordings(arguments):
    """A fit for each seed, and five twins of each, as long as the recording and measured here."""
    for name, path, options, target in real(arguments):
        gains, sizes, worst, shared = [], [], np.zeros(3), True
        for seed in range(arguments.seeds):
            found = si.find_states(path, seed=seed, threads=arguments.threads, **options)
            spins, names = found.observed.spins, found.observed.names
            for twin in (found.simulate(seed=5 * seed + k) for k in range(5)):
                worst = np.maximum(
                    worst, errors(moments(binned(twin, names)), moments(spins.activity))
                )
            gains.append(found.summary["gain"])
            sizes.append(found.summary["n_states"])
            shared &= found.summary["shared"]
        halves = np.array([found.summary[f"{s}_halves"] for s in ("rates", "same_bin", "next_bin")])
        text = f"{name}: worst errors {worst.round(2)}, halves {halves.round(2)}"
        yield (worst <= np.maximum(halves, 0.1)).all(), text
        text = f"{name}: gains {np.round(gains, 2)} against {target}, with {sizes} states"
        yield min(gains) >= 0.95 * target and shared, text


def halves_of(path, options):
    spins = prepare(path, **options)[0].spins
    blocks = alternate_blocks(spins)
    return spins, blocks, during(spins, blocks % 2 == 0), during(spins, blocks % 2 == 1)


def poisson_hmm(spins, n_steps):
    from hmmlearn.hmm import PoissonHMM

    hmm = PoissonHMM(
        32, n_iter=n_steps, tol=-np.inf, random_state=0, implementation="scaling", init_params=""
    )
    guess = em.first_guess(spins, 32, np.random.default_rng(0))
    hmm.startprob_, hmm.transmat_ = guess.occupancy, guess.transitions
    hmm.lambdas_ = 1 / (1 + np.exp(-guess.fields[0].T))
    return hmm.fit(spins.activity.toarray().astype(int), spins.bins.lengths)


def peers(arguments):
    """hmmlearn from our start, with its rates read as chances of an active bin; and a ridge GLM."""
    from sklearn.linear_model import LogisticRegression

    for name, path, options, _ in real(arguments):
        spins, blocks, train, test = halves_of(path, options)
        split, held_out = Split(train, test, blocks[blocks % 2 == 1] // 2, 1), blocks % 2 == 1
        with serial_blas():
            hmm = poisson_hmm(train, 20)
            fields = logit(hmm.lambdas_.T.clip(1e-5, 0.999))
            transitions = 0.9999 * hmm.transmat_ + 0.0001 / 32
            flows = np.linalg.matrix_power(transitions, 2**20)[0][:, None] * transitions
            markov = split.gain(split.score(StateModel(np.stack([fields, fields]), flows))).value
            x, n = spins.activity.astype(np.float32), len(blocks)
            windows = (
                sum(sparse.eye_array(n, k=-k) for k in range(a, b + 1)) / (b - a + 1)
                for a, b in HISTORY
            )
            design = sparse.hstack([window @ x for window in windows], format="csr")
            past, future, nats = (
                design[~held_out],
                design[held_out],
                -constant_rates(test, train).sum(),
            )
            for y in spins.of_units(np.arange(spins.n_units)).T:
                glm = LogisticRegression(C=0.3, solver="newton-cg", tol=1e-5).fit(
                    past, y[~held_out]
                )
                z = glm.decision_function(future)
                nats += (y[held_out] * z - np.logaddexp(0, z)).sum()
        yield (
            True,
            f"{name}: PoissonHMM {markov:.2f}, GLM {nats / np.log(2) / test.activity.nnz:.2f}",
        )


def heading(arguments):
    """Each state stands for its mean heading in the first half of waking."""
    folder = arguments.folder / "head_direction"
    tracked = pd.read_csv(folder / "heading.csv").dropna()
    epochs = pd.read_csv(folder / "states.csv")
    epochs.loc[0, "stop"] = 1060

    def directions(seconds):
        return np.interp(seconds, tracked["time"], np.exp(1j * np.radians(tracked["heading_deg"])))

    for seed in range(arguments.seeds):
        options = {"epochs": epochs, "learn": "wake", "seed": seed, "threads": arguments.threads}
        found = si.find_states(folder / "recording.h5", **options)
        first = found.probabilities.loc[:1060]
        second = found.decode(folder / "recording.h5", start=1060, stop=2120)
        of_states = first.to_numpy().T @ directions(first.index)
        decoded = of_states[second.to_numpy().argmax(axis=1)]
        error = np.median(np.abs(np.angle(decoded * directions(second.index).conj(), deg=True)))
        sleep = found.conditions.set_index("condition").loc[["rem", "sws"]]
        text = f"{error:.1f}° with {first.shape[1]} states; {sleep.expression.round(2).to_dict()}"
        yield error <= 20 and (sleep.ci_low > 0).all(), text


def planted_assemblies(arguments):
    for overlap in (0, 2):
        outcomes = []
        for seed in range(arguments.seeds):
            trains, path = planted(np.random.default_rng(seed), members := assemblies(overlap))
            found = si.find_states(trains, seed=seed, threads=arguments.threads)
            outcomes.append((found.summary["shared"], *recovery(found, members, path)))
        shared, exact, right = np.transpose(outcomes)
        text = (
            f"{overlap} units in common: {exact.sum():g} exact, at least {right.min():.1%} of bins"
        )
        yield shared.all() and exact.all() and right.min() >= 0.95, text


def nulls(arguments):
    def independent(rng):
        return trains_of(rng, np.broadcast_to(rng.lognormal(1, 0.8, 30), (30_000, 30)))

    def shifted(path, options):
        trains = cases.read(path, **options)
        return lambda rng: cases.moved_apart(rng, trains).trains

    sources = {"sample": lambda _: SAMPLE, "independent": independent}
    sources |= {
        f"{name}, shifted": shifted(path, options) for name, path, options, _ in real(arguments)
    }
    for name, make in sources.items():
        verdicts = [
            si.find_states(
                make(np.random.default_rng(seed)), seed=seed, threads=arguments.threads
            ).verdict
            for seed in range(arguments.seeds)
        ]
        yield "shared" not in verdicts, f"{name}: {verdicts}"


def reactivation(arguments):
    n_runs, rows = 20 * arguments.seeds, []
    for seed in range(n_runs):
        trains, epochs = three_conditions(np.random.default_rng(seed))
        found = si.find_states(
            trains, epochs=epochs, learn="task", seed=seed, threads=arguments.threads
        )
        rows.append(found.conditions.set_index("condition")["p"] <= 0.05)
    counts = pd.DataFrame(rows).sum()
    yield counts["post"] >= 0.9 * n_runs, f"replay found in {counts['post']} of {n_runs}"
    most = stats.binom.ppf(0.99, n_runs, 0.05)
    yield counts["pre"] <= most, f"rates alone taken for it in {counts['pre']} of {n_runs}"


def whole_run(*words):
    with tempfile.TemporaryDirectory() as folder:
        return command(*words, "-o", f"{folder}/out")


def threads_flag(arguments):
    return ("--threads", arguments.threads) if arguments.threads else ()


def step_time(arguments):
    for name, path, options, _ in real(arguments):
        spins, blocks, *_ = halves_of(path, options)
        spins = during(spins, blocks >= 0, blocks)
        with serial_blas():
            design, guess = Design(spins), em.first_guess(spins, 32, np.random.default_rng(0))
            times = []
            for work in (lambda n: em.steps(design, guess, n), lambda n: poisson_hmm(spins, n)):  # noqa: B023
                clock = [time.process_time() for n in (1, 1, 4) if work(n)]
                times.append((clock[2] - 2 * clock[1] + clock[0]) / 3)
        ours, theirs = times
        yield theirs >= 50 * ours, f"{name}: {ours * 1e3:.0f} ms, and hmmlearn {theirs:.2f} s"


def retina_time(arguments):
    path = arguments.folder / RECORDINGS["retina"][0]
    for name in ("fit", "states"):  # Compiles the kernels.
        whole_run(name, SAMPLE)
    fit, states = (whole_run(name, path, *threads_flag(arguments)) for name in ("fit", "states"))
    yield states.processor_seconds <= 2 * fit.processor_seconds, f"states: {states}; fit: {fit}"


def many_units(arguments):
    members = assemblies(n_units=500, n=10, size=30)
    trains, _ = planted(np.random.default_rng(0), members, 1800, low=4.0)
    with tempfile.TemporaryDirectory() as folder:
        write_mea(path := Path(folder) / "large.h5", [*trains.values()], [*trains], (0, 1800))
        cost = whole_run("states", path, *threads_flag(arguments))
    yield cost.gigabytes < 4, f"500 units for 30 min: {cost}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", default="")
    parser.add_argument("--recordings", default="")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    studies = [recordings, peers, heading, planted_assemblies, nulls, reactivation]
    missed = False
    for study in [*studies, step_time, retina_time, many_units]:
        if re.search(arguments.only, study.__name__):
            for met, text in study(arguments):
                missed |= not met
                print(f"{'ok' if met else 'MISSED':6} {study.__name__}, {text}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
