"""Algorithm 1 of the paper: ask most about the states whose next step is least certain."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from spikeising.model.ising import Model
from spikeising.paper.states import Tally, all_states
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError

Oracle = Callable[[Ints], tuple[Ints, Ints]]
"""From starting spins, (queries, units), to the updated units (from 0) and the spins afterwards."""

_QUERIES_PER_CALL = 100_000


def learn_actively(
    oracle: Oracle,
    n_units: int,
    n_samples: int,
    rng: np.random.Generator,
    *,
    n_batches: int = 15,
    penalty: float = 0.1,
) -> Model:
    """Fit D-RISE to the answers of an oracle, choosing the queries on the way (Algorithm 1).

    The first third of the queries is uniform. The rest comes in batches, each of which favours the
    states whose next step is least certain under the fit so far.

    Parameters
    ----------
    oracle : callable
        Takes starting spins, (queries, n_units), and updates one unit in each row. Returns those
        units, (queries,), from 0, and the spins afterwards, (queries, n_units).
    n_units : int
        The number of units, from 2 to 20.
    n_samples : int
        The number of queries in all.
    rng : numpy.random.Generator
        The source of random numbers.
    n_batches : int
        The number of batches that are chosen.
    penalty : float
        The paper's c, which scales the L1 penalty.

    Returns
    -------
    Model
        The fit to all the answers.

    Examples
    --------
    >>> from spikeising.paper import Sampler
    >>> sampler, rng = Sampler(Model.of([[0, 0.5], [0.5, 0]])), np.random.default_rng(0)
    >>> model = learn_actively(lambda queries: sampler.answer(queries, rng), 2, 20_000, rng)
    >>> float(model.couplings[0, 1].round(1))
    0.5
    """
    if n_batches < 1 or n_samples < 3 * n_batches:
        raise InputError(
            f"{n_samples} samples do not fill {n_batches} batches. Give one batch or more, and "
            "three samples or more for each."
        )
    spins = all_states(n_units)
    updates, flips = np.zeros((2, *spins.shape), dtype=np.int64)
    totals = np.linspace(n_samples // 3, n_samples, n_batches + 1).astype(int)

    def ask_and_fit(batch: int, chances: Floats | None) -> Model:
        for asked in range(0, batch, _QUERIES_PER_CALL):
            states = rng.choice(len(spins), min(batch - asked, _QUERIES_PER_CALL), p=chances)
            updated, flipped = _ask(oracle, spins[states])
            np.add.at(updates, (states, updated), 1)
            np.add.at(flips, (states[flipped], updated[flipped]), 1)
        return Tally.of_all_states(updates, flips).fit("drise", penalty)

    model = ask_and_fit(totals[0], None)
    for so_far, total in pairwise(totals):
        model = ask_and_fit(total - so_far, query_chances(model, so_far))
    return model


def query_chances(model: Model, n_samples: int) -> Floats:
    """Each state's share of the next batch: its entropy, with less of uniform as samples grow."""
    entropy = update_entropy(Model.of(model.couplings, model.fields)) + np.finfo(float).tiny
    uniform = n_samples ** (-1 / 6)
    return (1 - uniform) * entropy / entropy.sum() + uniform / len(entropy)


def update_entropy(model: Model) -> Floats:
    """For each state, the sum over units of log(2 cosh A) - A tanh A (eq. 10), without overflow."""
    log_odds = 2 * np.abs(model.local_fields(all_states(model.n_units)), dtype=np.float32)
    odds = np.exp(-log_odds)
    return np.einsum("su->s", np.log(1 + odds) + log_odds * odds / (1 + odds)).astype(float)


def _ask(oracle: Oracle, queries: Ints) -> tuple[Ints, Ints]:
    """The unit that each query updated, and whether it flipped."""
    updated, after = map(np.asarray, oracle(queries.copy()))
    if (
        (updated.shape, after.shape) != (queries.shape[:1], queries.shape)
        or not np.isin(updated, range(queries.shape[1])).all()
        or (np.abs(after) != 1).any()
    ):
        raise InputError(
            f"The oracle's answer to queries of the shape {queries.shape} cannot be used. Return "
            "each query's updated unit, from 0, and an array of -1 and +1 of that shape."
        )
    updated = updated.astype(np.intp)
    return updated, (after != queries)[np.arange(len(queries)), updated]
