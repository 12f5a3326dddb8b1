"""The time and memory of whole commands, beside release 0.2.2 and beside general solvers.

    python -m benchmarks.speed ratios FOLDER    each run as a share of that release's time
    python -m benchmarks.speed others FOLDER    the other commands, on a small and a large input
    python -m benchmarks.speed peers FOLDER     liblinear, skglm, fit_spins and the whole run

FOLDER holds the public data, and --only takes a pattern for the names of the runs. Use a quiet
machine, a git checkout and the `benchmarks` extra. Only the first runs include compiling.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

import spikeising as si
from benchmarks.timing import command
from spikeising.network.workflow import prepare

CHECKOUT = Path(__file__).parents[1]
SAMPLE = CHECKOUT / "sample_data" / "recording.h5"
EARLIER_RELEASE = "a46fb2a"
PENALTY = 0.05

# The words of a command, and the most that is allowed of the earlier release's time. An input is a
# public file, or the units, duration and rate of a simulation.
RATIOS = {
    "first fit": (["fit", SAMPLE], 0.6),
    "first synapses": (["synapses", Path("recordings/tetrodes.mat")], 0.6),
    "later fit": (["fit", SAMPLE], 0.6),
    "later synapses": (["synapses", Path("recordings/tetrodes.mat")], 0.6),
    "study": (["batch", "--sheet", Path("waves_study/sheet.csv"), "--by", "genotype"], 0.5),
    "retina": (["fit", Path("recordings/retina.h5")], 1),
    "500 units, 30 min": (["fit", (500, "30min", "5Hz")], 1),
}


def whole_run(words, scratch, code=CHECKOUT, is_first=False):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        cache = {"NUMBA_CACHE_DIR": folder} if is_first else {}
        return command(*words, "-o", Path(folder, "result"), "--threads", 2, code=code, **cache)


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

    whole, _, memory = whole_run(["fit", recording], scratch)
    binned = prepare(recording)[0].data.spins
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
    print(f"whole run: {whole:.1f} s, {whole / times[0]:.2f} of liblinear's; {memory:.2f} GB")


def simulated(scratch, units, duration, rate):
    recording = scratch / f"{units}_{duration}.h5"
    command("simulate", "-o", recording, "--units", units, "--duration", duration, "--rate", rate)
    return recording


def ratios(folder, scratch, only, repeats):
    earlier = scratch / EARLIER_RELEASE
    earlier.mkdir()
    archive = subprocess.check_output(["git", "archive", EARLIER_RELEASE], cwd=CHECKOUT)
    subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)

    def found(word):
        if isinstance(word, tuple):
            return simulated(scratch, *word)
        return folder / word if isinstance(word, Path) else word

    for title, (words, most) in RATIOS.items():
        if not re.search(only, title):
            continue
        words, is_first, codes = [*map(found, words)], "first" in title, (earlier, CHECKOUT)
        for code in codes:
            # It compiles, and leaves the imported modules' bytecode as an installation does.
            whole_run(words if "synapses" in words else ["fit", SAMPLE], scratch, code)
        runs = np.array(
            [[whole_run(words, scratch, code, is_first) for code in codes] for _ in range(repeats)]
        )
        (before, *_), (seconds, _, memory) = np.median(runs, axis=0)
        shares = runs[:, 1, 0] / runs[:, 0, 0]
        print(
            f"{title}: {seconds:.1f} s and {memory:.2f} GB, against {before:.1f} s; a share of "
            f"{np.median(shares):.2f} ({shares.min():.2f} to {shares.max():.2f}), allowed {most}",
            flush=True,
        )


def others(folder, scratch):
    """Each command once on the ring sample, once on the retina, and first once more to compile."""
    ring, retina = CHECKOUT / "sample_data" / "ring", folder / "recordings" / "retina.h5"
    (halves := scratch / "halves.csv").write_text("start,stop,condition\n0,2000,a\n2000,4000,b\n")
    small = ring / "recording.h5", ring / "epochs.csv"
    inputs = {"": small, "ring": small, "retina": (retina, halves)}
    for size, (recording, epochs) in inputs.items():
        out = scratch / f"{size}_"
        for name, *words in [
            ("fit", recording),
            ("states", recording),
            ("compare", recording, "--epochs", epochs),
            ("export", out / "fit"),
            ("simulate", out / "states", "--duration", "1h"),
        ]:
            cost = command(name, *words, "-o", out / name)
            if size:
                print(f"{name}, {size}: {cost}", flush=True)
    cost = command("simulate", "-o", scratch / "many.h5", "--units", 4000, "--duration", 10)
    print(f"simulate, 4,000 units for 10 s: {cost}")
    # Last, since a command's peak memory starts at that of the process that starts it.
    for size, (recording, epochs) in inputs.items():
        in_python(recording, epochs, scratch / f"{size}_", size)


def in_python(recording, epochs, out, size):
    """The same without starting Python, and with the analysis apart from its files."""
    states = si.load_result(out / "states")
    calls = {
        "fit": lambda: si.fit(recording),
        "write": lambda: made["fit"].write(out / "written"),
        "find_states": lambda: si.find_states(recording),
        "compare_conditions": lambda: si.compare_conditions(recording, epochs),
        "simulate": lambda: states.simulate(3600),
    }
    made = {}
    for name, call in calls.items():
        seconds, made[name] = timed(call)
        if size:
            print(f"{name} in Python, {size}: {seconds:.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["ratios", "others", "peers"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--only", default="")
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if arguments.benchmark == "ratios":
            ratios(folder, scratch, arguments.only, arguments.repeats)
        elif arguments.benchmark == "others":
            others(folder, scratch)
        else:
            whole_run(["fit", SAMPLE], scratch)
            peers(folder / "recordings" / "retina.h5", scratch)


if __name__ == "__main__":
    main()
