"""How these results were made, from simulated spikes. Run it only with spikeising 0.2.0.

Each folder has a result of format version 2, and the tables that the same release wrote from it.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import spikeising as si
from benchmarks import backgrounds

if __name__ != "__main__":
    raise ImportError("Importing this would replace the results of version 2 with today's.")

rng = np.random.default_rng(2)
trains = backgrounds.oscillating(rng, 6, 100_000, hertz=8, depth=2, rates=(4, 8))
for source, (earliest, latest) in enumerate([(0.015, 0.025), (0.002, 0.003)]):
    passed = trains[source][::2]
    arrivals = passed + rng.uniform(earliest, latest, len(passed))
    trains[source + 2] = np.union1d(trains[source + 2], arrivals)
cells = dict(zip(["a", "Zelle-ä 7", "c/1", "d", "e", "f"], trains, strict=True))
table = pd.DataFrame({"unit": list(cells), "x": range(6), "y": 0, "shank": list("112233")})
clock = np.arange(0, 101.0, 0.5)
results = {
    "fit": si.fit(
        cells,
        unit_table=table,
        trials=np.arange(20)[:, None] * 5.0 + [0, 4.5],
        covariates=pd.DataFrame({"time": clock, "heading_deg": clock * 40 % 360}),
        surrogates=1,
    ),
    "synapses": si.find_synapses(cells, unit_table=table, units=list(cells)[1:4]),
}
with tempfile.TemporaryDirectory() as scratch:
    for name, result in results.items():
        result.write(Path(scratch, name))
        Path(__file__).with_name(name).mkdir(exist_ok=True)
        for file in ("pairs.csv", "units.csv", "summary.json", "result.h5"):
            shutil.copy(Path(scratch, name, file), Path(__file__).with_name(name))
        print(result)
