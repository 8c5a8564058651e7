"""Ways in: a fitted model, propensity scores, matches, and figures from a paper."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.contingency_tables import Table2x2

import boundfit as bf
from benchmarks.prior_work import matches, with_scores
from tests.helpers import assert_same_numbers, ends, limits, means, rows, run
from tests.limits.discrete_models import assert_contains, discrete_models


@pytest.fixture(scope="module")
def data():
    rng, d = np.random.default_rng(1), with_scores(np.random.default_rng(0), 1500)
    return d.assign(
        w=rng.uniform(0.5, 2, len(d)),
        n=rng.integers(1, 6, len(d)),
        visits=lambda d: rng.poisson(d.n * np.exp(0.3 * d.x + 0.2 * d.a)),
        ill=lambda d: rng.binomial(d.n, d.y0),
        drug=np.where(d.a, " new", "placebo"),
        gappy=d.x.mask(d.index % 7 == 0),
        **{"body mass": rng.normal(25, 3, len(d))},
    )


def doubled(x):
    return 2 * np.tanh(x)


BINOMIAL, POISSON = sm.families.Binomial(), sm.families.Poisson()
MODELS = {
    "logit": lambda d: smf.logit("y ~ a * x + C(old)", d),
    "probit": lambda d: smf.probit("y ~ a + x", d),
    "own function": lambda d: smf.glm("y ~ a + doubled(x) + Q('body mass')", d, family=BINOMIAL),
    "knots before gaps": lambda d: smf.glm(
        "y ~ a * bs(w, 4) + gappy", d.set_index("home"), family=BINOMIAL
    ),
    "an expression": lambda d: smf.ols("np.log(visits + 9) ~ a + x", d),
    "weights": lambda d: smf.wls("w ~ a * x", d, weights=d.n),
    "frequencies": lambda d: smf.glm("y ~ a + x", d, family=BINOMIAL, freq_weights=d.n),
    "trials": lambda d: smf.glm("ill + I(n - ill) ~ a + x", d, family=BINOMIAL),
    "exposure": lambda d: smf.glm(
        "visits ~ a + x", d, family=POISSON, exposure=d.n, offset=d.w / 9
    ),
    "poisson": lambda d: smf.poisson("visits ~ a + x", d, exposure=d.n),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_fitted_model_gives_its_own_standardised_estimate(data, name):
    model = MODELS[name](data).fit(**({} if name in ("weights", "an expression") else {"disp": 0}))
    used = data.dropna() if "gaps" in name else data
    extra = {
        "exposure": {"exposure": used.n, "offset": used.w / 9},
        "poisson": {"exposure": used.n},
    }
    weights = used.n if name in ("weights", "frequencies", "trials") else None
    expected = [
        np.average(model.predict(used.assign(a=a), **extra.get(name, {})), weights=weights)
        for a in (0, 1)
    ]
    assert means(bf.confounding_bounds(model, treatment="a", n_boot=0)) == pytest.approx(expected)


def test_it_is_the_analysis_of_its_formula_with_labels_clusters_and_a_target(data):
    formula = "y ~ drug * x + C(old)"
    model = smf.logit(formula, data).fit(disp=0, cov_type="cluster", cov_kwds={"groups": data.home})
    options = {"treatment": "drug", "bounds": 2, "seed": 1, "n_boot": 100, "target": data.head(99)}
    fit = bf.confounding_bounds(model, **options)
    assert_same_numbers(
        fit, bf.confounding_bounds(data, formula=formula, cluster="home", **options), 1e-4
    )
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)


@pytest.mark.parametrize(
    ("fitted", "options", "words"),
    [
        (lambda d: sm.Logit(d.y, d[["a", "x"]]).fit(disp=0), {}, "no formula"),
        (lambda d: smf.gee("y ~ a", "home", d).fit(), {}, "GEE model cannot"),
        (lambda d: smf.logit("y ~ a + x", d).fit_regularized(alpha=3, disp=0), {}, "penalised"),
        (lambda d: smf.logit("y ~ I(a - a.mean())", d).fit(disp=0), {}, "other rows"),
        (lambda d: smf.logit("y ~ x", d).fit(disp=0), {}, "lacks the treatment"),
        (lambda d: smf.logit("y ~ a", d).fit(disp=0), {"covariates": "x"}, "settles that"),
    ],
)
def test_a_model_that_cannot_serve_is_explained(data, fitted, options, words):
    with pytest.raises(bf.InputError, match=words):
        bf.confounding_bounds(fitted(data), treatment="a", **options)


TILTS = {
    "all": lambda p: 1,
    "treated": lambda p: p,
    "untreated": lambda p: 1 - p,
    "overlap": lambda p: p * (1 - p),
}


@pytest.mark.parametrize("target", TILTS)
def test_scores_alone_give_the_weighted_estimate_and_its_sandwich(data, target):
    weights = TILTS[target](data.ps) / np.where(data.a, data.ps, 1 - data.ps)
    model = smf.wls("y ~ a", data, weights=weights).fit(cov_type="HC1")
    fit = run(data, propensity="ps", target=target, n_boot=4000)
    assert means(fit) == pytest.approx(model.params.cumsum().tolist())
    assert np.ptp(limits(fit)) == pytest.approx(np.ptp(model.conf_int().loc["a"]), rel=0.05)
    assert fit.methods == ["corollary1", "bounded"] and "as known" in " ".join(str(fit).split())


@settings(max_examples=40)
@given(discrete_models())
def test_the_weighted_bounds_hold_the_real_population_s_truth(model):
    chances = model.joint.sum(axis=1) / model.joint.sum(axis=(1, 2))[:, None]
    cells = model.cells().assign(n=lambda d: np.rint(1e9 * d.w))
    scores = {f"p{a}": chances[cells.c, a] for a in range(chances.shape[1])}
    said = bf.elicit(odds_ratio=model.limits["odds_ratio"], treatment_odds=model.kappa)
    for limit in (model.gamma, said):
        fit = run(cells.assign(**scores), propensity=list(scores), frequency="n", bounds=limit)
        assert_contains(fit, "bounded", model.true_means(), 1e-4)


def test_with_covariates_wrong_scores_are_mended_and_are_the_ones_used():
    d = with_scores(np.random.default_rng(0), 20_000).assign(flat=lambda d: d.a.mean())
    learned, flat = (run(d, covariates=["x", "old"], propensity=name) for name in (None, "flat"))
    assert means(flat) == pytest.approx(means(learned), abs=0.004)
    assert abs(means(run(d, propensity="flat"))[1] - means(learned)[1]) > 0.02
    assert flat.diagnostics.tidy().propensity_max[1] == pytest.approx(d.a.mean())


def test_scores_with_follow_up_give_the_weighted_kaplan_meier(data):
    d = data.assign(t=data.w, weight=1 / np.where(data.a, data.ps, 1 - data.ps))
    curves = (SurvfuncRight(arm.t, arm.y, freq_weights=arm.weight) for _, arm in d.groupby("a"))
    expected = [1 - curve.surv_prob[curve.surv_times <= 1.5][-1] for curve in curves]
    assert means(run(d, propensity="ps", time="t", horizon=1.5)) == pytest.approx(
        expected, abs=2e-4
    )


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (lambda d: d.ps.sample(frac=1, random_state=0).to_numpy(), "not the chance of"),
        (lambda d: np.where(d.a, d.ps, 1 - d.ps), "not the chance of"),
        (lambda d: 1 / d.ps, "not their logits or the weights"),
        (lambda d: np.log(d.ps / (1 - d.ps)), "between 0 and 1"),
    ],
)
def test_what_is_not_a_score_is_refused(data, scores, words):
    with pytest.raises(bf.InputError, match=words):
        run(data.assign(ps=scores), propensity="ps")


def test_weights_beside_the_scores_do_not_discredit_them(data):
    own = np.where(data.a, data.ps, 1 - data.ps)
    d = data[["a", "y", "ps"]].assign(weight=1 / own, trimmed=np.minimum(1 / own, 4))
    assert_same_numbers(run(d, propensity="ps"), run(data, propensity="ps"))


def test_scores_alone_name_a_gap_in_overlap():
    rng = np.random.default_rng(0)
    scores = np.append(rng.uniform(0.3, 0.7, 1000), np.full(1000, 0.001))
    d = pd.DataFrame({"a": rng.random(2000) < scores - 0.001, "y": rng.random(2000) < 0.3})
    with pytest.raises(bf.NotEstimableError, match="positivity"):
        run(d, propensity=scores)


def test_a_score_may_be_the_chance_of_either_level(data):
    assert_same_numbers(run(data, propensity=1 - data.ps), run(data, propensity="ps"))


def test_pairs_give_the_paired_difference_among_the_treated(data):
    pairs = matches(data, replacing=False)
    whole = pd.concat([pairs, data[~data.id.isin(pairs.id)]])
    fit = run(whole, design=bf.matched("pair"), n_boot=4000)
    gaps = pairs.pivot(index="pair", columns="a", values="y").diff(axis=1)[1]
    assert np.diff(means(fit)) == pytest.approx(gaps.mean())
    assert np.ptp(limits(fit)) == pytest.approx(3.92 * gaps.sem(), rel=0.05)
    control, treated = means(fit)
    assert ends(fit, "bounded", "mean") == pytest.approx(
        [control / 2, 2 * control, treated, treated]
    )


@pytest.mark.parametrize("person", [None, "id"])
def test_a_control_who_is_used_again_is_one_person(data, person):
    repeated = matches(data, replacing=True)
    once = repeated.assign(times=repeated.groupby("id").id.transform("size")).drop_duplicates("id")
    ours = run(repeated, design=bf.matched("pair", person=person), n_boot=200)
    assert_same_numbers(ours, run(once, design=bf.matched(weights="times"), n_boot=200))
    assert ours.description.people == len(once) < len(repeated)


def test_so_is_a_treated_person_and_row_numbers_do_not_hide_it(data):
    repeated = matches(data, replacing=True).assign(
        a=lambda d: 1 - d.a, row=lambda d: range(len(d))
    )
    ours = run(repeated, design=bf.matched("pair"), n_boot=200)
    assert_same_numbers(ours, run(repeated, design=bf.matched("pair", person="id"), n_boot=200))
    assert ours.description.people == repeated.id.nunique() and "the untreated" in str(ours)


def test_treated_people_who_are_only_alike_stay_apart(data):
    pairs = matches(data, replacing=False)[["a", "y", "x", "pair"]]
    pairs["x"] = pairs.x.mask((pairs.a == 1) & (pairs.x < 0), 0)
    fit = run(pairs, design=bf.matched("pair"))
    assert fit.description.people == len(pairs) and "among the treated" in str(fit)


def test_a_few_subclasses_are_not_a_few_clusters(data):
    d = data.assign(set=pd.qcut(data.ps, 4, labels=False))
    share = d.groupby("set").a.transform("mean")
    d["weights"] = np.where(d.a, 1, share / (1 - share))
    model = smf.wls("y ~ a", d, weights=d.weights).fit(cov_type="HC1")
    fit = run(d, design=bf.matched("set", weights="weights"), n_boot=4000)
    assert np.ptp(limits(fit)) == pytest.approx(np.ptp(model.conf_int().loc["a"]), rel=0.06)


def test_a_model_of_the_matches_goes_with_their_design(data):
    repeated = matches(data, replacing=True)
    d = repeated.assign(times=repeated.groupby("id").id.transform("size")).drop_duplicates("id")
    model = smf.glm("y ~ a + x", d, family=sm.families.Binomial(), var_weights=d.times).fit()
    options = {"treatment": "a", "n_boot": 0}
    fit = bf.confounding_bounds(model, design=bf.matched(weights="times"), **options)
    assert means(fit) == pytest.approx(
        [model.predict(d[d.a == 1].assign(a=a)).mean() for a in (0, 1)]
    )
    with pytest.raises(bf.InputError, match="not the design's"):
        bf.confounding_bounds(model, design=bf.matched(weights="w"), **options)


@pytest.mark.parametrize("target", TILTS)
def test_no_target_s_weights_pass_for_sampling_weights(data, target):
    weights = TILTS[target](data.ps) / np.where(data.a, data.ps, 1 - data.ps)
    with pytest.raises(bf.InputError, match="propensity="):
        bf.confounding_bounds(smf.wls("y ~ a", data, weights=weights).fit(), treatment="a")


def test_weights_that_fall_short_of_the_target_still_give_the_sandwich(data):
    scores = 1.25 * data.ps.clip(upper=0.75)
    model = smf.wls("y ~ a", data, weights=1 / np.where(data.a, scores, 1 - scores))
    fit = run(data, propensity=scores, n_boot=4000)
    expected = np.ptp(model.fit(cov_type="HC1").conf_int().loc["a"])
    assert np.ptp(limits(fit)) == pytest.approx(expected, rel=0.05)


def test_full_matching_for_everybody_bounds_the_real_arms(data):
    d = data.assign(set=pd.qcut(data.ps, 40, labels=False))
    share = d.groupby("set").a.transform("mean")
    d["weights"] = np.where(d.a, d.a.mean() / share, (1 - d.a.mean()) / (1 - share))
    fit = run(d, design=bf.matched("set", weights="weights"), bounds=1.2)
    assert ends(fit, "bounded", "mean") == pytest.approx(
        ends(run(d, formula="y ~ a * C(set)", bounds=1.2), "sharp", "mean")
    )
    with pytest.raises(bf.InputError, match="vary in both arms"):
        run(d, design=bf.matched(weights="weights"))


def test_imputed_frames_that_were_matched_apart_are_pooled(data):
    frames = [matches(data.iloc[k:], replacing=False) for k in (0, 60)]
    fit = run(frames, design=bf.matched("pair"), n_boot=200)
    assert means(fit) == pytest.approx(np.mean([d.groupby("a").y.mean() for d in frames], axis=0))
    assert fit.counts().people[1] == np.mean([len(d) / 2 for d in frames])


def test_counts_give_intervals_and_a_tipping_point():
    fit = bf.bounds_from_means((90, 300), (80, 500), 1.3)
    assert limits(fit, term="ratio") == pytest.approx(
        Table2x2([[90, 210], [80, 420]]).riskratio_confint(), rel=0.02
    )
    assert ends(fit, "sharp", "ratio") == pytest.approx(
        ends(bf.bounds_from_means(0.3, 0.16, 1.3, 3 / 8), "sharp", "ratio")
    )
    assert 1.3 < fit.tipping_point().gamma_conf.iloc[-1] < 1.6
    people = pd.DataFrame(
        {
            "drug": np.repeat(["yes", "no"], [300, 500]),
            "ill": np.repeat([1, 0, 1, 0], [90, 210, 80, 420]),
        }
    )
    assert_same_numbers(
        bf.bounds_from_means(pd.crosstab(people.drug, people.ill), bounds=1.3), fit, 0.01
    )


@pytest.mark.parametrize(
    ("options", "labels", "words"),
    [
        ({"margins": True}, (0, 1), "no margins"),
        ({"normalize": True}, (0, 1), "no margins"),
        ({}, ("better", "worse"), "Label its columns"),
    ],
)
def test_a_table_that_is_not_plain_counts_is_explained(data, options, labels, words):
    with pytest.raises(bf.InputError, match=words):
        bf.bounds_from_means(pd.crosstab(data.a, data.y.map(labels.__getitem__), **options))


def test_standard_errors_give_the_delta_method_s_interval():
    fit = bf.bounds_from_means(0.3, 0.16, 1.3, standard_errors=(0.03, 0.02))
    reach = 1.96 * np.hypot(0.1, 0.125)
    assert limits(fit, term="ratio") == pytest.approx(1.875 * np.exp([-reach, reach]), rel=0.002)
    assert limits(fit, term="mean")[2:] == pytest.approx(0.3 * np.exp([-0.196, 0.196]), rel=0.002)
    assert str(bf.from_json(fit.to_json())) == str(fit)


@pytest.mark.parametrize("model", [{}, {"formula": "visits ~ a + x"}])
def test_an_e_value_takes_a_ratio_within_strata(data, model):
    fit = run(data, outcome="visits", n_boot=200, **model)
    row = rows(fit, "unconfounded", "ratio").iloc[0]
    assert (
        bf.e_value(fit).tidy().equals(bf.e_value(row.estimate, row.conf_low, row.conf_high).tidy())
    )


@pytest.mark.parametrize(
    "model",
    [
        {"formula": "visits ~ a * x"},
        {"formula": "y ~ a + x"},
        {"covariates": "x"},
        {"propensity": "ps"},
        {"design": bf.case_control((0.01, 0.3))},
        {"formula": "y ~ a", "offset": "x", "family": "binomial"},
    ],
)
def test_and_otherwise_points_to_the_tipping_point(data, model):
    with pytest.raises(bf.InputError, match="tipping_point"):
        bf.e_value(run(data, **model))
