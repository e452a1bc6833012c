import numpy as np
import pytest

from periodfit.sine.effects.regression import Prior, Weighting, centred, regress

pytestmark = pytest.mark.statistical


def test_wide_priors_give_least_squares_with_a_mean_for_each_group(rng):
    groups, columns = np.arange(400) % 40, rng.normal(size=(3, 400))
    values = np.array([1, -2, 3]) @ columns + groups / 10 + rng.uniform(-0.1, 0.1, 400)
    exact = np.linalg.lstsq(np.vstack([columns, np.eye(40)[:, groups]]).T, values)[0][:3]
    posterior = regress(
        centred(columns, groups), [Prior("wide", 3)] * 3, values, Weighting(groups, np.copy, 1), 4
    )
    np.testing.assert_allclose(posterior.mean, exact, atol=1e-4)


def test_only_columns_with_evidence_enter_and_wild_rows_are_none(rng):
    groups, columns = np.zeros(500, int), rng.normal(size=(200, 500))
    values = rng.normal(columns[7] - 0.5 * columns[99]) + 1000 * (np.arange(500) % 100 == 0)
    priors = [Prior("wide", 3)] + [Prior(bar=16)] * 199
    posterior = regress(centred(columns, groups), priors, values, Weighting(groups, np.copy, 1), 6)
    assert posterior.active.tolist() == [0, 7, 99]
    np.testing.assert_allclose(posterior.mean, [0, 1, -0.5], atol=0.15)
