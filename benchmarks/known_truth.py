"""The default analysis on recordings whose truth is known, as means over seeds.

    python -m benchmarks.known_truth [--data FOLDER] [--seeds 5] [--only TEXT]
    python -m benchmarks.known_truth --verdicts FOLDER

FOLDER holds the public recordings that docs/benchmarks.md lists; without it, only the simulated
cases run. The exit status is 1 if a requirement is missed.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import spikeising as si
from benchmarks import cases

RECOVERED = "found >= 0.95 and false_share <= 0.1"
WITH_GAP = f"{RECOVERED} and gap == 1 and 0.85 <= refitted_slope <= 1.15"
CALIBRATED = "0.85 <= slope <= 1.15 and 0.92 <= coverage <= 0.98"
NULL = "edges <= 2 and gap == 0"
WEAK = (0.08, 0.12)


def simulated():
    def planted(**options):
        return partial(cases.planted, **options)

    for inputs in (1, 2, 3):
        yield f"uncoupled, {inputs} shared inputs", planted(n_edges=0, inputs=inputs), NULL
    for inputs in (1, 3):
        yield f"45 edges, {inputs} shared inputs", planted(inputs=inputs), RECOVERED
    yield "45 edges, gamma 0.6", cases.planted, f"{WITH_GAP} and {CALIBRATED}"
    yield "45 edges, one update per bin", cases.single_updates, f"{WITH_GAP} and {CALIBRATED}"
    yield "45 edges, 0.5 to 10 Hz", cases.spread_rates, CALIBRATED
    yield "45 weak edges", planted(strengths=WEAK), "found >= 0.9"
    yield "45 weak edges, 3 shared inputs", planted(strengths=WEAK, inputs=3), "found >= 0.9"
    yield "uncoupled, inputs of either sign", planted(n_edges=0, inputs=2, signs=True), NULL
    yield "uncoupled, strong input, 2 h", planted(n_edges=0, inputs=1, drive=0.8, minutes=120), NULL
    yield "4 uncoupled units, shared input", planted(n_units=4, n_edges=0, inputs=1), "edges <= 0.5"
    yield "5 units, 4 edges, shared input", planted(n_units=5, n_edges=4, inputs=1), RECOVERED


def from_recordings(folder):
    retina, cortex, waves = (
        cases.read(folder / f"{name}.h5") for name in ("retina", "mea_cortex", "mea_retina_waves")
    )
    cells, repeats = cases.most_active(retina, 42), cases.read_repeats(folder)
    shifted = partial(cases.shifted_repeats, trains=cells, repeats=repeats)
    few, some = "edges <= 3", "edges <= 5"
    yield "population rate of cortex", partial(cases.following_population, trains=cortex), few
    for name, trains in (("waves", waves), ("cortex", cortex), ("retina", cells)):
        yield f"own 200 ms rates of {name}", partial(cases.following_own_rates, trains=trains), few
    yield "retina, blocks shuffled", partial(cases.shuffled_blocks, trains=retina), few
    yield "retina, shifted, all repeats", shifted, some
    yield "retina, shifted, half of the repeats", partial(shifted, given=len(repeats) // 2), some
    stimulated = partial(cases.planted_under_stimulus, trains=cells, repeats=repeats)
    yield "45 edges under the retina's stimulus", stimulated, RECOVERED


def whole_runs(folder):
    """The verdicts, which need the checks as well."""
    retina = folder / "retina.h5"
    shuffled = cases.shuffled_blocks(np.random.default_rng(0), cases.read(retina)).trains
    for name, source, options in [
        ("retina", retina, {}),
        ("retina, with its repeats", retina, {"trials": folder / "retina_repeats.csv"}),
        ("retina, blocks shuffled", shuffled, {}),
        ("cortex", folder / "mea_cortex.h5", {}),
        ("waves", folder / "mea_retina_waves.h5", {}),
    ]:
        result = si.fit(source, **options)
        print(
            f"{name}: {result.n_edges} edges ({result.edges_without_drive} without drive), gain "
            f"{result.held_out.gain:.4f} ± {result.held_out.gain_error:.4f}, {result.verdict}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", default="")
    parser.add_argument("--verdicts", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.verdicts:
        return whole_runs(arguments.verdicts)
    missed = False
    for name, make, required in [
        *simulated(),
        *(from_recordings(arguments.data) if arguments.data else ()),
    ]:
        if arguments.only not in name:
            continue
        made = (make(np.random.default_rng([2021, seed])) for seed in range(arguments.seeds))
        means = pd.DataFrame(cases.score(case, *cases.infer(case)) for case in made).mean()
        met = means.to_frame().T.eval(required).item()
        missed |= not met
        figures = ", ".join(f"{figure} {value:.3g}" for figure, value in means.items())
        print(f"{'ok' if met else 'MISSED':6} {name}: {figures}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
