from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from spikeising.model.dynamics import multi_start
from spikeising.paper.graphs import Graph
from spikeising.paper.learner import learn_actively, query_chances, update_entropy
from spikeising.paper.sampling import Sampler
from spikeising.paper.states import all_states, state_numbers
from spikeising.support.errors import InputError

RING = Graph("ring", ((0, 1), (1, 2), (2, 3), (3, 4), (0, 4)), weak=((0, 1),)).model(1.5)


def test_entropy_is_that_of_the_updates():
    up = expit(2 * RING.local_fields(all_states(5)))
    assert np.allclose(update_entropy(RING), stats.bernoulli.entropy(up).sum(axis=1), atol=1e-5)


def test_every_state_keeps_its_uniform_share():
    chances = query_chances(RING, 64)
    entropy = update_entropy(RING)
    assert np.allclose(chances, entropy / entropy.sum() / 2 + 1 / 64)


def test_any_oracle_is_asked_uniformly_and_then_where_it_is_uncertain():
    rng, asked = np.random.default_rng(0), []

    def oracle(queries):
        asked.append(queries)
        return multi_start(RING, queries, 1, rng)[1:]

    model = learn_actively(oracle, 5, 90_000, rng)
    assert np.allclose(model.couplings, RING.couplings, rtol=0.1, atol=0.03)
    assert [len(queries) for queries in asked] == [30_000] + [4000] * 15
    first, last = (np.bincount(state_numbers(asked[k]), minlength=32) for k in (0, -1))
    assert stats.chisquare(first).pvalue > 0.01
    assert stats.chisquare(last, 4000 * query_chances(RING, 86_000)).pvalue > 0.01
    assert stats.chisquare(last).pvalue < 1e-12


@pytest.mark.parametrize(
    "oracle",
    [
        lambda queries: (np.zeros(1), queries),
        lambda queries: (np.full(len(queries), 5), queries),
        lambda queries: (np.zeros(len(queries)), queries > 0),
    ],
)
def test_a_bad_answer_is_refused(oracle):
    with pytest.raises(InputError, match="oracle's answer"):
        learn_actively(oracle, 5, 900, np.random.default_rng(0))


def test_too_few_samples_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="do not fill 15 batches"):
        learn_actively(partial(Sampler(RING).answer, rng=rng), 5, 20, rng)
