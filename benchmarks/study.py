"""Tests between groups: false where nothing differs, and found where something does.

    python -m benchmarks.study real --data FOLDER [--keep FOLDER] [STUDY ...]
    python -m benchmarks.study designs [--studies N] [DESIGN ...]
    python -m benchmarks.study couplings [--pool N] [SCENARIO ...]

`real` runs the public studies, and says of each published effect whether it is found. With --keep
their folders stay, and a second run resumes.

`designs` draws tables of measures, with differences between cultures and plates, correlated
measures and silent wells. It prints the share of studies with any primary finding where there is no
effect, and the share that find the rate lower where it is cut to 40%.

`couplings` grows and fits a pool of cultures for each group, and draws 100 studies of six against
six from them. It prints the share of tests of coupling with p < 0.05, as recorded and as reported;
the share of studies that claim any difference in coupling, among the primary measures or all, or
call one confounded; and the share that find a lower density, mean coupling and fall with distance.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from spikeising import compare_groups
from spikeising.network.method.network import infer_network
from spikeising.network.workflow import prepare
from spikeising.stats.pairs import pair_indices
from spikeising.study.design import Design
from spikeising.study.matching import MATCHED, THINNED, Matching, common_extent
from spikeising.study.measures import MEASURES, coupling_measures, measure_copies, primary_measures
from spikeising.study.refitting import NetworkRefitter, SynapseRefitter
from spikeising.study.significance import (
    CONFOUNDED,
    FOUND,
    HIGHER,
    LOWER,
    NOT_ESTIMATED,
    group_tests,
)
from spikeising.study.simulate import Culture
from spikeising.synapses import find_synapses
from spikeising.synapses.simulate import Circuit, simulate

USUAL = Culture(n_units=12, seconds=240)
WEAK = replace(USUAL, coupling=0.08)
SIGNED = replace(USUAL, coupling=0.3, inhibitory=0.4)
CIRCUIT = Circuit(n_units=8, seconds=200, density=0.25, strength=0.15, delays_ms=(1, 5))
SCENARIOS = {
    "nothing": (USUAL, USUAL),
    "excitability": (USUAL, replace(USUAL, rate=7.0)),
    "excitability-signed": (SIGNED, replace(SIGNED, rate=7.0)),
    "detection": (USUAL, replace(USUAL, detected=0.4)),
    "length": (USUAL, replace(USUAL, seconds=600)),
    "units": (USUAL, replace(USUAL, n_units=24)),
    "all-three": (USUAL, replace(USUAL, rate=6.0, seconds=400, n_units=20)),
    "planted": (USUAL, WEAK),
    "planted+excitability": (USUAL, replace(WEAK, rate=7.0)),
    "planted+all-three": (USUAL, replace(WEAK, rate=6.0, seconds=400, n_units=20)),
    "synapses:length+units": (CIRCUIT, replace(CIRCUIT, seconds=400, n_units=12)),
    "synapses:planted": (CIRCUIT, replace(CIRCUIT, seconds=400, n_units=12, density=0.05)),
}
# Each has its sheet and options, and the finding that is expected of a measure and factor.
REAL = {
    "waves": (
        ("waves_study/sheet.csv", {"by": "genotype"}),
        {("functional_falloff", "genotype"): LOWER},
    ),
    "dose": (
        ("dose_series/sheet.csv", {"by": "dose_uM", "replicate": "culture"}),
        {("mean_rate_hz", "dose_uM"): LOWER, ("bursts_per_minute", "dose_uM"): LOWER},
    ),
    "development": (
        ("development/sheet.csv", {"by": ["tissue", "div"], "replicate": "culture"}),
        {
            ("sttc", "div"): HIGHER,
            ("sttc", "tissue from div 14"): HIGHER,
            ("electrode_burst_interval_cv", "tissue from div 14"): LOWER,
        },
    ),
    "plates": (("plates/sheet.csv", {"by": "div", "replicate": "well"}), {("sttc", "div"): HIGHER}),
    "sham": (("plates/sheet_sham.csv", {"by": "genotype"}), {("sttc", "genotype"): NOT_ESTIMATED}),
}


def crossed(**columns):
    """A sheet with a row for every combination of these labels."""
    return pd.DataFrame(product(*columns.values()), columns=list(columns)).astype(str)


def _apart(sheet, *columns):
    """The sheet, with a `culture` for each combination of these columns."""
    return sheet.assign(culture=sheet[list(columns)].agg("-".join, axis=1))


def _on_plates(sheet, *columns):
    sheet = sheet.assign(plate=sheet[list(columns)].agg("-".join, axis=1))
    return _apart(sheet, "plate", "drug", "n")


TWO, DOSES, DAYS = ["0", "1"], ["0", "1", "10", "100"], ["7", "14", "21"]
# Each has its sheet, and the options of `Design.of`. The planted effect is that of `drug`.
DESIGNS = {
    "two groups": (_apart(crossed(drug=TWO, n=range(6)), "drug", "n"), {}),
    "three against three": (_apart(crossed(drug=TWO, n=range(3)), "drug", "n"), {}),
    "four against twelve": (_apart(crossed(drug=TWO, n=range(12))[:16], "drug", "n"), {}),
    "paired": (crossed(drug=TWO, culture=range(8)), {}),
    "doses, paired": (crossed(drug=DOSES, culture=range(8)), {}),
    "doses, apart": (_apart(crossed(drug=DOSES, n=range(4)), "drug", "n"), {}),
    "twelve doses, once each": (_apart(crossed(drug=range(12), n=[0]), "drug"), {}),
    "four compounds": (_apart(crossed(drug=["none", *"xyz"], n=range(6)), "drug", "n"), {}),
    "groups by days": (
        _apart(crossed(drug=TWO, n=range(6), day=DAYS), "drug", "n"),
        {"by": ["drug", "day"]},
    ),
    "baseline": (
        _apart(crossed(drug=TWO, n=range(6), time=["pre", "post"]), "drug", "n"),
        {"baseline": ("time", "pre")},
    ),
    "within plates": (
        _on_plates(crossed(drug=TWO, p=range(3), n=range(4)), "p"),
        {"block": "plate"},
    ),
    "nested in plates": (
        _on_plates(crossed(drug=TWO, p=range(4), n=range(8)), "drug", "p"),
        {"block": "plate"},
    ),
    "nested, by days": (
        _on_plates(crossed(drug=TWO, p=range(4), n=range(4), day=DAYS), "drug", "p"),
        {"block": "plate", "by": ["drug", "day"]},
    ),
}


def drawn_measures(sheet, rng, ratio=1.0, silent=0.03):
    """The primary measures of a `sheet`. The last level of `drug` multiplies the rate by `ratio`.

    Cultures, plates and single recordings each differ, the seven measures share half of their
    variance, bursts are counted, and a share of the recordings is `silent`.
    """

    def noise(labels):
        place, names = pd.factorize(labels)
        return (rng.normal(size=(len(names), 7)) + rng.normal(size=(len(names), 1)))[place] / 2**0.5

    z = 0.4 * noise(sheet["culture"]) + 0.25 * noise(sheet.index)
    if "plate" in sheet:
        z += 0.3 * noise(sheet["plate"])
    dose = pd.factorize(sheet["drug"])[0] * (sheet.get("time", "post") != "pre")
    z[:, :2] += np.log(ratio) * np.asarray(dose / dose.max())[:, None]
    values = pd.DataFrame(z, sheet.index, primary_measures("fit"))
    values["mean_rate_hz"] = 2 * np.exp(z[:, 0])
    values["bursts_per_minute"] = rng.poisson(10 * np.exp(2 * z[:, 1])) / 10
    values[rng.random(len(sheet)) < silent] = [0, 0, *[np.nan] * 5]
    return sheet.join(values)


def table_tests(table, by=("drug",), replicate="culture", **options):
    """The tests of a table of measures, which stands for its own copies."""
    design = Design.of(table, by, replicate, **options)
    return group_tests(table, {MATCHED: table, THINNED: table}, design, primary_measures("fit"))


def design_score(name, n_studies, ratio=1.0, **changed):
    """The share of studies with any primary finding or, with an effect, with a lower rate."""
    (sheet, options), rng, claims = DESIGNS[name], np.random.default_rng(0), []
    for _ in range(n_studies):
        tests = table_tests(drawn_measures(sheet, rng, ratio), **(options | changed))
        of_rate = tests.query("measure == 'mean_rate_hz' and factor == 'drug'")["finding"]
        claims.append(tests["finding"].isin(FOUND).any() if ratio == 1 else LOWER in set(of_rate))
    return np.mean(claims)


def analysed(kind, rng, **options):
    """One recording of a `Culture` or a `Circuit`, without the checks that no measure needs."""
    if isinstance(kind, Circuit):
        recording = simulate(kind, int(rng.integers(2**31))).recording
        return SynapseRefitter(find_synapses(recording, threads=1))
    trains, positions = kind.record(rng)
    binned, settings, _ = prepare(trains, time_unit="s", **options)
    positions = positions[[not reason for reason in binned.units.excluded]]
    a, b = pair_indices(len(positions), directed=False)
    distance = np.linalg.norm(positions[a] - positions[b], axis=1)
    network = infer_network(binned.data, settings, 1).network
    return NetworkRefitter(
        binned, settings, network, pd.DataFrame({"a": a, "b": b, "distance": distance})
    )


def measured(first, second):
    """The tables that `group_tests` takes, for two lists of analysed recordings."""
    every, groups = [*first, *second], ["first"] * len(first) + ["second"] * len(second)
    extents = dict(enumerate(one.whole.extent for one in every))
    target, poor = common_extent(extents, [range(len(first)), range(len(first), len(every))])
    recorded, copies = [], {MATCHED: {}, THINNED: {}}
    for place, one in enumerate(every):
        n_units, seconds, _ = extent = extents[place]
        sizes = {"n_units": n_units, "seconds_analysed": seconds, "median_rate_hz": extent.rate}
        recorded.append(sizes | coupling_measures([one.whole], np.random.default_rng(place)))
        if place not in poor:
            own = measure_copies(
                one.whole, lambda copy, _, one=one: one.analyse(copy, 1), Matching(target), 0
            )
            for kind, values in own.items():
                copies[kind][place] = values
    copies = {kind: pd.DataFrame(rows).T for kind, rows in copies.items()}
    return pd.DataFrame(recorded), copies, pd.DataFrame({"group": groups})


def tested(recorded, copies, groups):
    primary = primary_measures("fit" if "functional_density" in recorded else "synapses")
    tests = group_tests(recorded, copies, Design.of(groups, ["group"]), primary)
    return tests.set_index("measure")


def score(tables, rng, n_studies=100):
    recorded, copies, groups = tables
    layer, rows = "functional" if "functional_density" in recorded else "edge", []
    for _ in range(n_studies):
        tests = tested(recorded, copies, groups.groupby("group").sample(6, random_state=rng))
        tests = tests[[MEASURES[name].is_coupling for name in tests.index]]
        finding = tests["finding"]
        rows.append(
            {
                "recorded": (tests["p_recorded"].dropna() < 0.05).mean(),
                "reported": (tests["p"].dropna() < 0.05).mean(),
                "primary": finding[tests["primary"]].isin(FOUND).any(),
                "any": finding.isin(FOUND).any(),
                "confounded": (finding == CONFOUNDED).any(),
                **{
                    name: finding.get(f"{layer}_{name}") == LOWER
                    for name in ("density", "mean_coupling", "falloff")
                },
            }
        )
    return pd.DataFrame(rows).mean()


def real(arguments):
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names or REAL:
            (sheet, options), expected = REAL[name]
            folder = Path(arguments.keep or scratch, name)
            tests = compare_groups(arguments.data / sheet, folder, **options).tests
            for (measure, factor), finding in expected.items():
                row = tests[(tests["measure"] == measure) & (tests["factor"] == factor)].iloc[0]
                print(
                    f"{'ok' if row.finding == finding else 'MISSED':6} {name}, {measure} by "
                    f"{factor}: {row.finding}, {row.effect:.3g} ({row.ci_low:.3g} to "
                    f"{row.ci_high:.3g}), p = {row.p:.2g}, q = {row.q:.2g}, n = {row.n}",
                    flush=True,
                )


def designs(arguments):
    for name in arguments.names or DESIGNS:
        false = design_score(name, arguments.studies)
        found = design_score(name, arguments.studies // 5, ratio=0.4)
        print(f"{name:24} no effect {false:.1%}  planted {found:.0%}", flush=True)
    table = drawn_measures(crossed(drug=TWO, culture=range(500)), np.random.default_rng(0))
    table = table.assign(**{name: table["sttc"] for name in MEASURES if name not in table})
    began = time.process_time()
    table_tests(table)
    print(f"All measures of 1,000 paired recordings: {time.process_time() - began:.1f} s")


def couplings(arguments):
    pools = {}
    for name in arguments.names or SCENARIOS:
        began = time.process_time()
        for side, kind in enumerate(SCENARIOS[name]):
            rng = np.random.default_rng([side, *repr(kind).encode()])
            if (side, kind) not in pools:
                pools[side, kind] = [analysed(kind, rng) for _ in range(arguments.pool)]
        tables = measured(*(pools[both] for both in enumerate(SCENARIOS[name])))
        scores = score(tables, np.random.default_rng(0))
        shown = "  ".join(f"{key} {value:.1%}" for key, value in scores.items())
        print(f"{name:22} {shown}  ({time.process_time() - began:.0f} s)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "designs", "couplings"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--studies", type=int, default=1000, help="The studies of each design.")
    parser.add_argument("--pool", type=int, default=14, help="The cultures in each group.")
    parser.add_argument("--data", type=Path, default=Path(), help="The folder of the public data.")
    parser.add_argument("--keep", type=Path, help="A folder in which the real studies stay.")
    arguments = parser.parse_intermixed_args()
    {"real": real, "designs": designs, "couplings": couplings}[arguments.part](arguments)


if __name__ == "__main__":
    main()
