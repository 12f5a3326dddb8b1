"""The tables of docs/paper.md: `python benchmarks/paper.py DATA RUNS`.

DATA holds the authors' results in `paper/`. Each sweep runs, or resumes, in a folder of RUNS.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from spikeising.estimators.constant_fields import fit_equilibrium
from spikeising.paper import paper_graph, sample_bound
from spikeising.paper.graphs import TOPOLOGIES
from spikeising.paper.learner import query_chances
from spikeising.paper.sample_complexity import exponents
from spikeising.paper.states import all_states

LATTICES, REGULAR = ",".join(TOPOLOGIES[:3]), ",".join(TOPOLOGIES[3:])
SWEEPS = {
    "published-T": "sample-complexity --regime T --as-published",
    "published-M-regular": f"sample-complexity --regime M --topology {REGULAR} --as-published",
    "published-M-lattice": "sample-complexity --regime M --topology lattice-ferro --as-published",
    "text-T": f"sample-complexity --regime T --topology {LATTICES}",
    "text-M-regular": f"sample-complexity --regime M --topology {REGULAR}",
    "text-M-lattice": "sample-complexity --regime M --topology lattice-ferro",
    "text-iid": "sample-complexity --regime iid --topology lattice-ferro,lattice-glass",
    "penalty": "penalty-sweep --topology lattice-ferro,regular-ferro --as-published",
    "active": "active-learning --beta 1.5,1.8,2.1 --repeats 1",
    "active-published": "active-learning --beta 1.5,1.8,2.1 --repeats 1 --as-published",
}
CURVE = ["topology", "regime", "estimator"]
GRAPHS = {name: paper_graph(name) for name in TOPOLOGIES}


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}")


def equilibrium_differences(data):
    for case in ("a", "b", "mvt"):
        samples = np.loadtxt(data / f"paper/iid_{case}_samples.csv", delimiter=",")
        counts, spins = samples[:, 0], samples[:, 1:]
        for estimator in ("rise", "rple"):
            theirs = np.loadtxt(data / f"paper/iid_{case}_{estimator}_learned.csv", delimiter=",")
            c = 0.4 if estimator == "rise" and case != "mvt" else 0.2
            l1 = c * np.sqrt(np.log(len(theirs) ** 2 / 0.05) / counts.sum())
            model = fit_equilibrium(spins, counts, estimator, l1=l1)
            ours = (model.directed if case == "mvt" else model.couplings) + np.diag(model.fields)
            yield case, estimator, np.abs(ours - theirs).max()


def ratios(ours, theirs):
    both = ours.merge(theirs, on=[*CURVE, "c", "beta"], suffixes=("", "_theirs"))
    both["ratio"] = both.m_star / both.m_star_theirs
    return both.groupby(CURVE).ratio.agg(
        compared="size", within_2=lambda r: r.between(0.5, 2).sum(), least="min", most="max"
    )


def looseness(table):
    table = table[table.regime == "M"]
    bounds = [
        16 * sample_bound(row.estimator, 16, GRAPHS[row.topology].degree, row.beta)
        for row in table.itertuples()
    ]
    return table.assign(factor=bounds / table.m_star).pivot(
        index=["topology", "estimator"], columns="beta", values="factor"
    )


def information_gain(beta, n_samples=30_000):
    """Each unit's mean Fisher information under the learner's ideal queries, over uniform ones."""
    model = GRAPHS["lattice-impurity"].model(beta)
    information = np.cosh(model.local_fields(all_states(16))) ** -2.0
    return query_chances(model, n_samples) @ information / information.mean(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    data, runs = vars(parser.parse_args()).values()
    for name, command in SWEEPS.items():
        print(f"\nspikeising paper {command}", flush=True)
        words = [sys.executable, "-m", "spikeising", "paper", *command.split(), "-o", runs / name]
        subprocess.run(words, check=True)

    theirs = pd.read_csv(data / "paper/sample_complexity.csv")
    published, text = (
        pd.concat(map(pd.read_csv, sorted(runs.glob(f"{kind}-*/sample_complexity.csv"))))
        for kind in ("published", "text")
    )
    show("fit_equilibrium less the authors' fits", pd.DataFrame(equilibrium_differences(data)))
    show("m* as published over the authors'", ratios(published, theirs))
    show("Exponents of the authors' m*", exponents(theirs, list(GRAPHS.values())))
    show("Theorem 3 over m*", looseness(text))
    gains = {beta: information_gain(beta) for beta in (1.5, 2.1, 2.7)}
    show("Information from chosen queries; units 2 and 3 have the weak edge", pd.DataFrame(gains))


if __name__ == "__main__":
    main()
