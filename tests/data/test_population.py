"""Targets, subgroups, joint treatments and imputations, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import boundfit as bf
from benchmarks.studies import cohort
from tests.helpers import assert_same_numbers, ends, limits, means, rows, run

FORMULA = "y ~ a * sex + x0"


@pytest.fixture(scope="module")
def data():
    frame = cohort(1200, 2, seed=2).rename(columns={"event": "y"})
    return frame.assign(sex=np.where(frame["x1"] > 0.3, "m", "f"), b=np.arange(1200) % 2)


def risks(data, averaged, formula=FORMULA, **setting):
    return smf.logit(formula, data).fit(disp=0).predict(averaged.assign(**setting))


@pytest.mark.parametrize(("target", "arm"), [("treated", 1), ("untreated", 0)])
def test_for_one_arm_gamma_enters_once(data, target, arm):
    fit, members = run(data, formula=FORMULA, target=target), data[data["a"] == arm]
    other = risks(data, members, a=1 - arm)
    bounds = ends(fit, "sharp", "mean").reshape(2, 2)
    assert bounds[arm] == pytest.approx([members["y"].mean()] * 2)
    assert bounds[1 - arm] == pytest.approx([other.mean() / 2, np.minimum(2 * other, 1).mean()])


def test_an_outside_frame_is_weighted_and_its_treatment_column_is_ignored(data):
    outside = data[data["x0"] > 0].assign(w=lambda d: d["x0"], sex=lambda d: d["sex"] + " ")
    fit = run(data.assign(w=1), formula=FORMULA, target=outside, weights="w", n_boot=100)
    treated = risks(data, data[data["x0"] > 0], a=1)
    expected = [
        np.average(r, weights=outside["w"]) for r in (treated / 2, (2 * treated).clip(0, 1))
    ]
    assert ends(fit, "sharp", "mean")[2:] == pytest.approx(expected)
    bare = outside[["x0", "sex", "w"]]
    assert_same_numbers(
        run(data.assign(w=1), formula=FORMULA, target=bare, weights="w", n_boot=100), fit
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.drop(columns="x0"), "lacks the column 'x0'"),
        (lambda d: d.assign(sex="other"), "'other'"),
        (lambda d: d.assign(x0=d["x0"].mask(d["y"] == 1)), "In the target frame"),
    ],
)
def test_an_unusable_target_frame_is_explained(data, change, message):
    with pytest.raises(bf.InputError, match=message):
        run(data, formula=FORMULA, target=change(data))


def test_a_target_beyond_the_studys_values_is_refused_or_reported(data):
    with pytest.raises(bf.InputError, match="b = 2"):
        run(data, covariates="b", target=data.assign(b=data["b"] + 1))
    with pytest.raises(bf.InputError, match=r"b = 0\.5"):
        run(data, formula="y ~ a + C(b)", target=data.assign(b=0.5))
    wider = data.assign(x0=2 * data["x0"])
    with pytest.raises(bf.InputError, match=r"bs\(\) cannot predict"):
        run(data, formula="y ~ a + bs(x0, 4)", target=wider)
    assert "range of x0" in " ".join(run(data, covariates="x0", target=wider).description.notes)
    assert means(run(data, target=data[:10])) == pytest.approx(means(run(data)))


def test_values_derived_from_a_column_do_not_bring_in_the_targets_column(data):
    data = data.assign(p=1 + data["x0"].abs())
    options = {"covariates": "x0", "weights": 1 / data["p"]}
    assert_same_numbers(
        run(data, target=data, **options), run(data, target=data[["x0"]], **options)
    )
    with pytest.raises(bf.InputError, match="must name a column"):
        run(data, outcome="count", offset=np.log(data["p"]), target=data)


def test_a_subgroup_of_one_cluster_is_refused(data):
    site = np.where(data["sex"] == "m", -1, data.index % 20)
    with pytest.raises(bf.NotEstimableError, match=r"one cluster.*sex = m"):
        run(data, by="sex", cluster=site)


def test_an_exposure_limit_does_not_carry_over_to_an_outside_frame(data):
    with pytest.raises(bf.InputError, match="carry over"):
        run(data, formula=FORMULA, target=data, exposure_limit=2)


def test_each_subgroup_gets_its_own_effect(data):
    fit = run(data, covariates="x0", family="binomial", by="sex", n_boot=50)
    expected = [risks(data, part, a=a).mean() for _, part in data.groupby("sex") for a in (0, 1)]
    assert means(fit) == pytest.approx(expected)
    assert list(fit.tidy())[:2] == ["sex", "method"]
    assert fit.tipping_point()["sex"].unique().tolist() == ["f", "m"]


def test_a_subgroup_must_be_in_the_formula_and_have_events_in_each_arm(data):
    with pytest.raises(bf.InputError, match="lacks the by column"):
        run(data, formula="y ~ a + x0", by="sex")
    barren = data.assign(y=data["y"].mask((data["sex"] == "m") & (data["a"] == 1), 0))
    with pytest.raises(bf.NotEstimableError, match="a = 1 where sex = m"):
        run(barren, covariates="x0", by="sex")


def test_a_joint_treatment_matches_on_every_column(data):
    fit = run(data, treatment=["a", "b"], covariates="x0", family="binomial", reference=(1, 0))
    both = risks(data, data, "y ~ a * b + x0", a=1, b=1)
    took = (data["a"] == 1) & (data["b"] == 1)
    last = rows(fit, "sharp", "mean").iloc[-1]
    assert (last["level"], last["reference"]) == ("a=1, b=1", "a=1, b=0")
    assert last["lower"] == pytest.approx(np.where(took, both, both / 2).mean())


def test_a_dose_response_table(data):
    doses, formula = np.linspace(-2, 2, 21), "y ~ bs(x0, 4) + sex"
    fit = run(data, treatment="x0", formula=formula, levels=doses, reference=0, n_boot=20)
    model = smf.logit(formula, data).fit(disp=0)
    assert means(fit) == pytest.approx([model.predict(data.assign(x0=d)).mean() for d in doses])
    assert len(rows(fit, "sharp", "ratio")) == 20


def test_imputations_pool_by_rubins_rules(data):
    rng = np.random.default_rng(0)
    frames = [data.assign(y=data["weight"] + data["a"] * rng.normal(0, 1.5)) for _ in range(4)]
    fits = [smf.ols("y ~ a + x0", frame).fit(cov_type="HC2") for frame in frames]
    estimates = [fit.params["a"] for fit in fits]
    within, between = np.mean([f.bse["a"] ** 2 for f in fits]), 1.25 * np.var(estimates, ddof=1)
    df = 3 * (1 + within / between) ** 2
    expected = stats.t.interval(0.95, df, np.mean(estimates), np.sqrt(within + between))
    pooled = run(frames, covariates="x0", family="gaussian", n_boot=20_000)
    assert between > within / 2
    assert rows(pooled, "sharp", "difference")["estimate"].item() == pytest.approx(
        np.mean(estimates)
    )
    assert limits(pooled) == pytest.approx(expected, abs=0.02 * np.ptp(expected))
    assert len(pooled.model) == 4


def test_frames_that_are_not_copies_of_one_data_set_are_refused(data):
    with pytest.raises(bf.InputError, match="number of rows"):
        run([data, data[1:]])
    with pytest.raises(bf.InputError, match="In imputed frame 2"):
        run([data, pd.DataFrame({"b": [1]})])
