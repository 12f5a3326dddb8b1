"""Each half of the recording gives a network of its own, which must predict the other half."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spikeising.inference.checks.scores import Comparison, between_units
from spikeising.inference.drive.stimulus import trials_by_condition
from spikeising.inference.network import Data, Network, infer_network
from spikeising.inference.refit import fit_model_and_baseline, refit_edges
from spikeising.inference.regression import TargetUnits
from spikeising.inference.settings import Settings
from spikeising.recording.moments import correlations, from_means
from spikeising.support.arrays import Bools, Floats, Ints

BLOCKS_PER_HALF = 20


@dataclass(frozen=True)
class HeldOut:
    """What the halves' networks do on time that nothing in them has seen.

    `block_gains` is the log-likelihood over the uncoupled model's, in bits, and `block_spikes` the
    number of active bins, for consecutive blocks. `lagged` holds the correlations across one bin,
    from the unit of the row to that of the column. `estimates` and `edges` are (2 halves, pairs).
    """

    block_gains: Floats
    block_spikes: Floats
    lagged: Comparison
    estimates: Floats
    edges: Bools

    @property
    def gain(self) -> float:
        """In bits per spike."""
        return float(self.block_gains.sum() / self.block_spikes.sum())

    @property
    def gain_error(self) -> float:
        """The standard error of `gain` across blocks."""
        scatter = np.std(self.block_gains - self.gain * self.block_spikes, ddof=1)
        return float(scatter * np.sqrt(len(self.block_gains)) / self.block_spikes.sum())


class _Predictions(NamedTuple):
    """Per unit. The last two have the coupled model first and the uncoupled second."""

    block_gains: Floats
    block_spikes: Floats
    together: Floats
    totals: Floats


def halves(data: Data) -> tuple[Ints, Ints]:
    """The earlier and the later rows; with repeats, those of each condition. No bin is in both."""
    bins = data.spins.bins
    if not bins.conditions:
        middle = len(data.rows) // 2
        return data.rows[:middle], data.rows[middle + 1 :]
    earlier = np.concatenate([trials[: len(trials) // 2] for trials in trials_by_condition(bins)])
    is_early = np.isin(bins.trials[bins.run[data.rows]], earlier)
    return data.rows[is_early], data.rows[~is_early]


def check_held_out(data: Data, settings: Settings, threads: int | None) -> HeldOut:
    """Run the whole analysis on each half, edge selection included, and score it on the other."""
    first, second = halves(data)
    late, on_first = _train_and_test(replace(data, rows=second), first, settings, threads)
    early, on_second = _train_and_test(replace(data, rows=first), second, settings, threads)

    rows = np.concatenate([first, second])
    before, after = data.spins.activity[rows], data.spins.activity[rows + 1]
    together = (on_first.together + on_second.together) / len(rows)
    means = (on_first.totals + on_second.totals) / len(rows)
    predicted = [from_means(together[:, k].T, before.mean(axis=0), means[:, k]) for k in (0, 1)]
    return HeldOut(
        np.append(on_first.block_gains.sum(axis=0), on_second.block_gains.sum(axis=0)),
        np.append(on_first.block_spikes.sum(axis=0), on_second.block_spikes.sum(axis=0)),
        Comparison(*map(between_units, [correlations(before, after), *predicted])),
        np.array([early.evidence.coupling, late.evidence.coupling]),
        np.array([early.selection.edges, late.selection.edges]),
    )


def _train_and_test(
    training: Data, rows: Ints, settings: Settings, threads: int | None
) -> tuple[Network, _Predictions]:
    network, regression = infer_network(training, settings, threads)
    weights = refit_edges(regression, network, settings.directed)
    # However the couplings were found, it is every transition that they have to predict.
    seen, unseen = regression.on_all(training.rows), regression.on_all(rows)
    blocks = np.arange(BLOCKS_PER_HALF) * len(rows) // BLOCKS_PER_HALF

    def predict(group: TargetUnits) -> _Predictions:
        test = TargetUnits(unseen, group.units)
        chances = [test.flip_chances(model) for model in fit_model_and_baseline(group, weights)]
        coupled, uncoupled = (np.abs(test.targets.stays - p) + 1e-9 for p in chances)
        expected = [np.abs(test.before - p) for p in chances]
        return _Predictions(
            np.add.reduceat(np.log2(coupled / uncoupled), blocks, dtype=float),
            np.add.reduceat(test.after, blocks, dtype=float),
            np.array([unseen.activity.T @ activity for activity in expected], dtype=float),
            np.array([activity.sum(axis=0, dtype=float) for activity in expected]),
        )

    return network, seen.map(predict, "Predicting the other half")
