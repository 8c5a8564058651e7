"""The score test behind the defaults' features and the check of a stated model."""

import numpy as np

from boundfit.core.families import FAMILIES
from boundfit.data.sampling import Sampling
from boundfit.models.features.search import Problem, Residuals


def p_for_a_column_of_the_clusters(seed, effect):
    """Twenty unequal clusters, and a model that already has four of their traits."""
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(20), rng.choice([5, 10, 20, 40], 20))
    traits, ones = rng.normal(size=(20, 6))[cluster], np.ones(len(cluster))
    y = effect * traits[:, 4] + traits[:, 5] + rng.normal(size=len(cluster))
    sampling = Sampling(ones, ones, cluster)
    problem = Problem(np.c_[ones, traits[:, :4]], y, ones, FAMILIES["gaussian"], sampling)
    return Residuals(problem.fit(), sampling).test(traits[:, [4]]).p


def test_the_test_keeps_its_level_and_has_power_with_few_clusters():
    needless, needed = (
        np.mean([p_for_a_column_of_the_clusters(seed, effect) < 0.05 for seed in range(400)])
        for effect in (0, 2)
    )
    assert needless <= 0.06
    assert needed >= 0.9
