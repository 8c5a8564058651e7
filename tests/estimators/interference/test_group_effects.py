import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from benchmarks import interference_worlds as worlds
from boundfit.api.interference import interference_effects
from boundfit.core.families import FAMILIES
from boundfit.inference.few_clusters import corrected_variances
from boundfit.models.glm import fit_glm

DYAD_MEANS = {
    (0, 0): (0.404186, 0.311704),
    (0, 1): (0.520761, 0.424711),
    (1, 0): (0.535151, 0.633859),
    (1, 1): (0.643605, 0.733815),
}


def fit(data, **options):
    return interference_effects(data, **{"treatment": "a", "outcome": "y", "n_boot": 0} | options)


def exact_dyads():
    """Dyads in the fixture's proportions, to rounding, each with its exact risk as the outcome."""
    rows = []
    for a, m in itertools.product(itertools.product((0, 1), repeat=2), repeat=2):
        hidden = [worlds.expit(1 if own else -1) for own in a]
        risks = [
            np.dot([1 - hidden[i], hidden[i]], worlds.dyad_risk(m[i], a[1 - i], np.array([0, 1])))
            for i in (0, 1)
        ]
        rows += list(zip(a, m, risks, strict=True)) * round(20_000 * worlds.dyad_mediators(*a)[m])
    return pd.DataFrame(rows, columns=["a", "m", "y"]).assign(pair=np.arange(len(rows)) // 2)


@pytest.mark.parametrize(("mediator", "column", "both"), [("m", 0, 0.239419), (None, 1, 0.422112)])
def test_dyads_by_the_front_door_and_by_plain_adjustment(mediator, column, both):
    found = fit(exact_dyads(), group="pair", mediator=mediator, share=1, outcome_range=(0, 1))
    means = found.means().set_index("share")
    for (own, other), expected in DYAD_MEANS.items():
        mean = means.loc[other, "treated" if own else "untreated"]
        assert mean == pytest.approx(expected[column], abs=3e-5)
    assert found.tidy()["estimate"].iloc[2] == pytest.approx(both, abs=3e-5)


def test_a_continuous_mediator_in_groups():
    rng = np.random.default_rng(0)
    u = rng.normal(size=(20_000, 3))
    a = (rng.normal(size=u.shape) < u).astype(float)
    others = (a.sum(axis=1, keepdims=True) - a) / 2
    m = a + 0.6 * others + rng.normal(size=u.shape) + rng.normal(size=(20_000, 1))
    y = 2 * m + others + 3 * u + rng.normal(size=u.shape)
    data = pd.DataFrame(
        {"a": a.ravel(), "m": m.ravel(), "y": y.ravel(), "g": np.arange(60_000) // 3}
    )
    found = fit(data, group="g", mediator="m").tidy()["estimate"]
    assert found.to_numpy() == pytest.approx([2, 1.1, 2.1], abs=0.06)
    assert fit(data, group="g").tidy()["estimate"][0] > 5


def by_hand(data, share, reference, gamma, exposure):
    """Each effect, and both kinds of bounds, one person and one treatment at a time."""
    from statsmodels.formula.api import logit

    groups = data.groupby("group")
    others = groups["a"].transform("size") - 1
    scale = 1 / others.clip(lower=1) if exposure == "share" else 1 + 0 * others
    data = data.assign(
        others=others,
        scale=scale,
        k=groups["a"].transform("sum") - data["a"],
        peers=scale * (groups["x"].transform("sum") - data["x"]),
    )
    alone = " + I(others == 0)" if exposure == "share" else ""
    model = logit(f"y ~ a * I(k * scale) + x + peers + others{alone}", data).fit(disp=0)
    totals = np.zeros((3, 5))
    for own, k in itertools.product((0, 1), range(others.max() + 1)):
        risk = model.predict(data.assign(a=own, k=k))
        now, before = binom.pmf(k, others, share), binom.pmf(k, others, reference)
        overall = binom.pmf(own, 1, share) * now - binom.pmf(own, 1, reference) * before
        had = (data["a"] == own) & (data["k"] == k)
        for total, weight in zip(
            totals, [(2 * own - 1) * now, (1 - own) * (now - before), overall], strict=True
        ):
            loose = weight * risk.to_numpy() * np.array([[1 / gamma], [gamma]])
            tight = weight * np.where(had, risk, [risk / gamma, np.minimum(risk * gamma, 1)])
            total += np.mean([weight * risk, *np.sort(loose, axis=0), *np.sort(tight, axis=0)], 1)
    return totals


@pytest.mark.parametrize("exposure", ["share", "count"])
def test_unequal_groups_equal_a_plain_calculation(exposure):
    data = worlds.households(150, [1, 2, 3, 5, 14], np.random.default_rng(0))
    options = {"share": 0.6, "reference_share": 0.2, "bounds": 1.8, "exposure": exposure}
    table = fit(data, group="group", covariates="x", **options).tidy().set_index("method")
    found = np.hstack(
        [
            table.loc["unconfounded", ["estimate"]],
            table.loc["corollary1", ["lower", "upper"]],
            table.loc["sharp", ["lower", "upper"]],
        ]
    )
    assert found == pytest.approx(by_hand(data, 0.6, 0.2, 1.8, exposure), abs=1e-8)


def confounded_dyads(counts, risks):
    """Data, and m(x, α), from counts[u, a1, a2] of dyads and each person's risks[u, own, other]."""
    rows = [
        row
        for (u, one, other), count in np.ndenumerate(counts)
        for row in [(one, risks[u, one, other]), (other, risks[u, other, one])] * count
    ]
    data = pd.DataFrame(rows, columns=["a", "y"]).assign(pair=np.arange(len(rows)) // 2)
    true = np.average(risks, axis=0, weights=counts.sum(axis=(1, 2)))
    return data, lambda own, share: true[own] @ [1 - share, share]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.floats(1, 4), st.floats(0, 1), st.floats(0, 1))
def test_bounds_contain_the_true_effects_under_any_such_confounding(seed, gamma, share, reference):
    rng = np.random.default_rng(seed)
    counts = rng.choice([1, 2, 40], (3, 2, 2))
    risks = np.minimum(
        rng.uniform(0.05, 0.5, (2, 2)) * gamma ** rng.integers(2, size=(3, 2, 2)), 0.99
    )
    data, mean = confounded_dyads(counts, risks)
    options = {"share": share, "reference_share": reference, "outcome_range": (0, 1)}
    table = fit(data, group="pair", bounds=gamma, **options).tidy().set_index("method")
    loose, sharp = table.loc["corollary1"], table.loc["sharp"]
    truth = worlds.contrasts(mean, share, reference)
    ordered = [loose["lower"], sharp["lower"], truth, sharp["upper"], loose["upper"]]
    assert (np.diff(ordered, axis=0) > -1e-7).all()


@pytest.mark.parametrize("term", range(3))
@pytest.mark.parametrize("end", ["lower", "upper"])
def test_a_confounder_equal_to_the_treatments_attains_the_sharp_bounds(term, end):
    """Each person's U is (own, other) treatment. The upper bound on a risk of 0.7 is capped."""
    observed, gamma, share, reference = np.array([[0.2, 0.3], [0.45, 0.7]]), 1.6, 0.7, 0.2
    counts = np.array([[5, 3], [3, 9]])
    data, _ = confounded_dyads(counts[None], observed[None])
    found = []
    for raised in itertools.product((False, True), repeat=4):
        elsewhere = np.where(np.reshape(raised, (2, 2)), observed * gamma, observed / gamma)
        true = observed + (1 - counts / counts.sum()) * (np.minimum(elsewhere, 1) - observed)
        means = lambda own, alpha, true=true: true[own] @ [1 - alpha, alpha]  # noqa: E731
        found.append(worlds.contrasts(means, share, reference)[term])
    options = {"share": share, "reference_share": reference, "outcome_range": (0, 1)}
    sharp = fit(data, group="pair", bounds=gamma, **options).tidy().query("method == 'sharp'")
    assert sharp[end].iloc[term] == pytest.approx(min(found) if end == "lower" else max(found))


def test_whole_groups_are_resampled():
    """Members share most of their outcome, so treating people as independent would be too sure."""
    from statsmodels.formula.api import ols

    rng = np.random.default_rng(0)
    a = (rng.random((400, 10)) < rng.random((400, 1))).astype(float)
    y = a + 3 * rng.normal(size=(400, 1)) + rng.normal(size=a.shape)
    others = (a.sum(axis=1, keepdims=True) - a) / 9
    data = pd.DataFrame({"a": a.ravel(), "e": others.ravel(), "y": y.ravel()})
    data["g"] = data.index // 10
    row = fit(data, group="g", family="gaussian", share=1, n_boot=4000, seed=0).tidy().iloc[1]
    model = ols("y ~ a * e", data)
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": data["g"]}).conf_int().loc["e"]
    assert [row["conf_low"], row["conf_high"]] == pytest.approx(list(clustered), abs=0.07)
    assert row["conf_high"] - row["conf_low"] > 2 * np.ptp(model.fit().conf_int().loc["e"])


def test_few_groups_correction_equals_its_definition():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(7), [2, 3, 3, 5, 8, 13, 30])
    x = np.column_stack([np.ones(64), rng.normal(size=64), rng.normal(size=7)[groups]])
    y = rng.normal(size=64)
    model = fit_glm(x, y, np.ones(64), FAMILIES["gaussian"])
    variance, df = corrected_variances([model], groups, model.transform[2:])
    annihilator, loading = np.eye(64) - x @ np.linalg.pinv(x), np.linalg.pinv(x)[2]
    columns = []
    for rows in groups == np.arange(7)[:, None]:
        values, vectors = np.linalg.eigh(annihilator[rows][:, rows])
        columns.append(annihilator[:, rows] @ vectors @ (loading[rows] @ vectors / np.sqrt(values)))
    gram = np.array(columns) @ np.transpose(columns)
    assert variance == pytest.approx(((np.array(columns) @ y) ** 2).sum())
    assert df == pytest.approx(np.trace(gram) ** 2 / (gram**2).sum())


def test_very_large_groups_are_interpolated_closely():
    data = worlds.households(6, [400], np.random.default_rng(0))
    found = fit(data, group="group", interaction=False)
    intercept, own, others = found.coefficients()["estimate"]
    k = np.arange(400)
    risks = worlds.expit(intercept + others * k / 399 + own * np.array([[0], [1]]))
    expected = worlds.contrasts(lambda x, share: risks[x] @ binom.pmf(k, 399, share))
    assert found.tidy()["estimate"].to_numpy() == pytest.approx(expected, abs=1e-6)
