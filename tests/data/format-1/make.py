"""How these results were made, from simulated spikes. Run it only with spikeising 0.1.0.

Each folder has a result of format version 1, and the tables that the same release wrote from it.
`trials` is an undirected fit with trials, a covariate and surrogates, and is only exported here.
"""

import shutil
import tempfile
from pathlib import Path

import neo
import numpy as np
import pandas as pd

import spikeising as si
from spikeising.io import write_mea
from spikeising.model import dynamics, planted

if __name__ != "__main__":
    raise ImportError("Importing this would replace the results of version 1 with today's.")

HERE = Path(__file__).parent
NAMES = ["a", "Zelle-ä 7", "c/1", "d", "rare"]
TABLES = ["pairs.csv", "units.csv", "summary.json", "correlograms.csv"]

rng = np.random.default_rng(1)
couplings = np.zeros((4, 4))
couplings[1, 0], couplings[2, 3] = 0.6, -0.5
model = si.Model.of(couplings, -0.8 + couplings.sum(axis=1), 0.7)
spins = dynamics.hidden_updates(model, 5000, rng)
trains = [*planted.spike_times(spins, 0.02, rng), np.array([1.0, 2.0])]
segment = neo.Segment()
for name, times in zip(NAMES, trains, strict=True):
    region = "CA1" if name < "c" else "CA3"
    segment.spiketrains.append(neo.SpikeTrain(times, 100, "s", name=name, region=region))
starts = np.arange(24) * 4.0
trials = pd.DataFrame({"start": starts, "stop": starts + 3.5, "side": ["left", "right"] * 12})
clock = np.arange(0, 101.0, 0.5)
phase = np.column_stack([np.cos(clock), np.sin(clock)]).round(1)

with tempfile.TemporaryDirectory() as scratch:
    cells = [np.sort(rng.uniform(0, 200, 1500)) for _ in range(3)]
    cells[1] = np.sort(np.append(cells[1], cells[0][:-9:5] + rng.normal(0.003, 0.0005, 299)))
    file = Path(scratch, "cells.h5")
    places = [[0, 0], [30, 40], [0, 90], [5, 5]]
    write_mea(file, [*cells, trains[-1]], [*NAMES[:3], "rare"], positions=places)
    results = {
        "trials": si.load_result(HERE / "trials"),
        "directed": si.fit(
            segment,
            trials=trials,
            condition="side",
            covariates={"phase": (clock, phase), "speed": (clock, (clock % 5).round())},
            directed=True,
            surrogates=2,
            threshold="fdr",
            seed=3,
        ),
        "published": si.fit(segment, as_published=True, penalty=0.2, stop=60),
        "synapses": si.find_synapses(file),
    }
    for name, result in results.items():
        result.write(Path(scratch, name))
        (HERE / name).mkdir(exist_ok=True)
        for table in TABLES if name == "trials" else [*TABLES, "result.h5"]:
            if Path(scratch, name, table).exists():
                shutil.copy(Path(scratch, name, table), HERE / name)
