"""spikeising beside general solvers, and its growth with the size of a recording.

    python -m benchmarks.speed peers RECORDING    liblinear, skglm, fit_spins and the whole run
    python -m benchmarks.speed duration           one network, for one and for ten times as long
    python -m benchmarks.speed large              1,000 units for an hour

Run it on a quiet machine with the `benchmarks` extra. Compilation is kept out of every time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

import spikeising as si
from spikeising.inference.binning import bin_recording
from spikeising.inference.settings import Settings
from spikeising.io import read_recording

SAMPLE = Path(__file__).parents[1] / "sample_data" / "recording.h5"
PENALTY = 0.05


def command(*arguments):
    """Run spikeising in a process of its own. Returns seconds and peak gigabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "spikeising", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"spikeising {arguments[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


def whole_run(recording, scratch):
    return command("fit", recording, "-o", scratch / "result", "--overwrite", "--threads", 2)


def timed(work, repeats=1):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        outcome = work()
        seconds.append(time.perf_counter() - began)
    return median(seconds), outcome


class Problem:
    """D-RPLE with gamma = 1: an L1 logistic regression of each unit's next bin on the others."""

    def __init__(self, activity):
        self.before, self.after = activity[:-1].astype(float).tocsc(), activity[1:].tocsc()
        self.n_rows, self.n_units = self.before.shape
        # A coefficient on 0/1 activity is 4 J.
        self.l1 = PENALTY * np.sqrt(np.log(self.n_units**3 / 0.05) / self.n_rows) / 4

    def regression(self, unit):
        others = np.arange(self.n_units) != unit
        return self.before[:, others], self.after[:, [unit]].toarray().ravel() * 2.0 - 1

    def objective(self, unit, intercept, weights):
        inputs, outcome = self.regression(unit)
        loss = np.logaddexp(0, -outcome * (intercept + inputs @ weights)).mean()
        return loss + self.l1 * np.abs(weights).sum()

    def with_peer(self, peer, layout):
        """The time of the peer's `fit` calls alone, and each unit's objective."""
        total, objectives = 0, []
        for unit in (0, *range(self.n_units)):
            inputs, outcome = self.regression(unit)
            inputs = inputs.asformat(layout)
            seconds, _ = timed(lambda: peer.fit(inputs, outcome))  # noqa: B023
            total += seconds if objectives else 0
            objectives.append(self.objective(unit, peer.intercept_, peer.coef_.ravel()))
        return total, np.array(objectives[1:])

    def objectives_of(self, model):
        intercepts = 2 * (model.fields - model.directed.sum(axis=1))
        return np.array(
            [
                self.objective(unit, intercepts[unit], 4 * np.delete(row, unit))
                for unit, row in enumerate(model.directed)
            ]
        )


def peers(recording, scratch):
    from skglm import SparseLogisticRegression
    from sklearn.linear_model import LogisticRegression

    binned = bin_recording(read_recording(recording), Settings()).data.spins
    problem, spins = Problem(binned.activity), binned.dense()
    liblinear = LogisticRegression(
        solver="liblinear",
        l1_ratio=1,
        C=1 / (problem.l1 * problem.n_rows),
        tol=1e-5,
        intercept_scaling=100,
    )
    si.fit_spins(spins[:1000])
    ours, model = timed(lambda: si.fit_spins(spins, "drple", 1.0, PENALTY, threads=1), 5)
    reached, times = problem.objectives_of(model), []
    print(f"fit_spins: {ours:.2f} s")
    for name, peer, layout in [
        ("liblinear", liblinear, "csr"),
        ("skglm", SparseLogisticRegression(alpha=problem.l1, tol=1e-6), "csc"),
    ]:
        with threadpool_limits(1):
            seconds, objectives = problem.with_peer(peer, layout)
        times.append(seconds)
        excess = reached - objectives
        print(
            f"{name}: {seconds:.1f} s, {seconds / ours:.1f} times as long; our objective less its: "
            f"{excess.min():.1e} to {excess.max():.1e}"
        )
    for estimator in ("drple", "drise"):
        seconds, _ = timed(lambda: si.fit_spins(spins, estimator, threads=1), 5)  # noqa: B023
        print(
            f"fit_spins, {estimator}, hidden updates: {seconds:.2f} s, {seconds / ours:.2f} times"
        )
    seconds, memory = whole_run(recording, scratch)
    print(f"whole run: {seconds:.1f} s, {seconds / min(times):.2f} of the peer's; {memory:.2f} GB")


def simulated_run(scratch, units, duration):
    recording = scratch / f"{units}_{duration}.h5"
    command("simulate", "-o", recording, "--units", units, "--duration", duration)
    seconds, memory = whole_run(recording, scratch)
    print(f"{units} units for {duration}: {seconds:.1f} s, {memory:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["peers", "duration", "large"])
    parser.add_argument("recording", type=Path, nargs="?", default=SAMPLE)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        whole_run(SAMPLE, scratch)
        if arguments.benchmark == "peers":
            peers(arguments.recording, scratch)
        elif arguments.benchmark == "duration":
            for duration in ("30min", "300min"):
                simulated_run(scratch, 60, duration)
        else:
            simulated_run(scratch, 500, "30min")
            simulated_run(scratch, 1000, "1h")


if __name__ == "__main__":
    main()
