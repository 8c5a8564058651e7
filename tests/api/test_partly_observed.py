import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from causaldata import nhefs_complete
from sklearn.linear_model import LogisticRegression

from boundfit import InputError, NotEstimableError, bounds_from_means, confounding_bounds
from boundfit.api.partly_observed import estimate_edge_bounds
from tests.api.validation_studies import MODEL, cohort, hide, row, table

QUICK = {**MODEL, "n_boot": 0}
COUNTED = {**QUICK, "frequency": "n", "covariates": "c"}
SEEDED = {**MODEL, "covariates": ["x", "sex"], "n_boot": 400, "seed": 1}
POINT = {**SEEDED, "n_boot": 0}


def poisson(formula, data, **options):
    return smf.glm(formula, data, family=sm.families.Poisson(), **options).fit(tol=1e-12).params


def largest(first, interaction):
    return np.exp(max(abs(first), abs(first + interaction)))


def one_arm():
    """Untreated risk .2; treated risk .05, doubled by u; pr(u | a) = .9 and .1."""
    return table(
        lambda d: np.where(d.a, 0.05 * 2.0**d.u, 0.2),
        share=lambda d: np.where(d.a == d.u, 1.8, 0.2),
    )


class TestGamma:
    def test_is_the_largest_ratio_in_any_arm(self):
        fit = confounding_bounds(one_arm(), **COUNTED)
        assert fit.gamma == pytest.approx(2)
        assert row(fit, "sharp").lower <= 0.375 <= row(fit, "sharp").upper
        assert row(fit, "two_phase").estimate == pytest.approx(0.375)

    def test_one_coefficient_only_averages(self):
        found = estimate_edge_bounds(one_arm(), **QUICK, formula="y ~ a + u", frequency="n")
        assert found.gamma == pytest.approx(1.18, abs=0.005)
        assert "the same in every arm" in " ".join(found.statements)

    def test_is_a_risk_ratio_where_the_odds_ratio_is_nine(self):
        assert confounding_bounds(table(lambda d: 0.5 + 0.4 * d.u), **COUNTED).gamma == (
            pytest.approx(1.8)
        )

    def test_opposite_effects_make_it_less_than_the_quotient_of_the_lambdas(self):
        found = estimate_edge_bounds(table(lambda d: 0.2 * np.where(d.a, 2, 0.4) ** d.u), **COUNTED)
        assert (found.lower, found.upper, found.gamma) == pytest.approx((0.4, 2, 2.5))
        arms = found.tidy().query("term == 'gamma_in_arm'")
        assert arms.estimate.tolist() == pytest.approx([2.5, 2])
        assert arms.highest.tolist() == ["u = 0", "u = 1"]

    @pytest.mark.parametrize("levels", [(1, 2, 3), ("mid", "low", "top")])
    def test_each_level_has_its_own_effect(self, levels):
        risks = dict(zip(levels, (0.2, 0.1, 0.3), strict=True))
        found = estimate_edge_bounds(
            table(lambda d: d.u.map(risks), levels, people=12e4), **COUNTED
        )
        assert found.gamma == pytest.approx(3)

    def test_agrees_with_statsmodels_and_its_sandwich(self):
        d = cohort(20_000, share=1)
        model = smf.glm("y ~ a + u + x", d, family=sm.families.Poisson()).fit(cov_type="HC0")
        found = estimate_edge_bounds(d, **MODEL, formula="y ~ a + u + x", n_boot=1500, seed=1)
        assert found.gamma == pytest.approx(np.exp(model.params["u"]), rel=1e-6)
        limits = np.exp(model.conf_int().loc["u"]).tolist()
        assert [found.conf_low, found.conf_high] == pytest.approx(limits, rel=0.01)

    def test_a_measurement_spans_its_observed_or_given_range(self):
        d = cohort().drop(columns="u").rename(columns={"x": "u"})
        slopes = poisson("y ~ a * u", d)
        per_unit = largest(slopes["u"], slopes["a:u"])
        assert estimate_edge_bounds(d, **QUICK).gamma == pytest.approx(per_unit ** np.ptp(d.u))
        ranged = estimate_edge_bounds(d, **QUICK, confounder_range=(0, 0.5))
        assert ranged.gamma == pytest.approx(per_unit**0.5)
        spelled = estimate_edge_bounds(d, **QUICK, formula="y ~ a*u", confounder_range=(0, 0.5))
        assert spelled.gamma == pytest.approx(ranged.gamma)

    def test_many_fractions_are_a_measurement_even_if_few_occur(self):
        d = cohort().assign(u=lambda d: d.site % 7 / 4)
        assert "over its observed range." in " ".join(estimate_edge_bounds(d, **QUICK).statements)

    def test_several_confounders_multiply_within_each_arm(self):
        d = table(lambda d: 0.1 * np.where(d.a, 2.0**d.u, 3.0**d.c * 0.8**d.u))
        options = {**QUICK, "confounder": ["u", "c"], "frequency": "n"}
        assert estimate_edge_bounds(d, **options).gamma == pytest.approx(3.75)
        spelled = estimate_edge_bounds(d, **options, formula="y ~ a * u * c")
        assert spelled.gamma == pytest.approx(3.75)

    def test_a_formula_lets_the_effect_vary_with_covariates(self):
        d = hide(table(lambda d: 0.1 * np.where(d.c, 3, 1.5) ** d.u), 0.5)
        found = estimate_edge_bounds(d, **QUICK, formula="y ~ a + u * c", frequency="n")
        assert found.gamma == pytest.approx(3)
        assert "may vary with c" in " ".join(found.statements)

    def test_a_formula_finds_an_extreme_inside_the_range(self):
        u = np.tile(np.linspace(-1, 1, 401), 2)
        d = pd.DataFrame({"u": u, "a": np.repeat([0, 1], 401), "y": np.exp(-(u**2))})
        found = estimate_edge_bounds(d, **QUICK, formula="y ~ a + u + I(u**2)")
        assert found.gamma == pytest.approx(np.e, rel=1e-3)

    def test_two_continuous_modifiers_reach_their_corner(self):
        rng = np.random.default_rng(0)
        d = cohort(20_000, share=1).assign(z=rng.normal(size=20_000))
        d["y"] = np.exp(d.u * (0.5 + 0.3 * d.x + 0.1 * d.z))
        found = estimate_edge_bounds(d, **QUICK, formula="y ~ a + u * (x + z)")
        assert found.gamma == pytest.approx(np.exp(0.5 + 0.3 * d.x + 0.1 * d.z).max())

    def test_an_offset_makes_it_a_ratio_of_rates(self):
        d = cohort(share=1)
        d["years"] = 1 + 3 * d.u + d.sex
        d["y"] = np.random.default_rng(0).poisson(d.years * 1.5**d.u)
        slopes = poisson("y ~ a * u", d, offset=np.log(d.years))
        expected = pytest.approx(largest(slopes["u"], slopes["a:u"]))
        assert estimate_edge_bounds(d, **QUICK, offset=np.log(d.years)).gamma == expected
        formula = "y ~ a * u + offset(log(years))"
        assert estimate_edge_bounds(d, **QUICK, formula=formula).gamma == expected
        assert confounding_bounds(d, **QUICK, offset=np.log(d.years)).gamma == expected

    def test_an_offset_on_another_scale_becomes_a_covariate(self):
        d = cohort(share=1)
        fit = confounding_bounds(d, **QUICK, offset="x", family="binomial")
        assert fit.gamma == pytest.approx(estimate_edge_bounds(d, **QUICK, covariates="x").gamma)


class TestWhoWasMeasured:
    @pytest.mark.parametrize(
        "chance",
        [
            lambda d: np.where(d.y, 1, 0.1),
            lambda d: 0.1 + 0.4 * d.y + 0.3 * d.a * d.y,
            lambda d: np.where(d.y == d.c, 0.6, 0.1),
        ],
    )
    @pytest.mark.parametrize("known", [None, "p"])
    def test_does_not_bias_gamma_or_the_two_phase_estimate(self, chance, known):
        d = table(lambda d: 0.2 * 2.0**d.u * 1.5**d.c, share=lambda d: 1 + (d.a == d.u), people=8e5)
        fit = confounding_bounds(hide(d, chance(d)), **COUNTED, sampling_probability=known)
        assert fit.gamma == pytest.approx(2, rel=1e-3)
        assert row(fit, "two_phase").estimate == pytest.approx(1, abs=1e-3)
        assert row(fit, "unconfounded").estimate == pytest.approx(1.25)

    def test_may_depend_on_the_value_behind_a_threshold(self):
        d = cohort(40_000)
        rng = np.random.default_rng(1)
        d["y"] = rng.normal(d.full)
        d["u"] = d.full.where(rng.random(len(d)) < np.where(d.y > d.y.quantile(0.9), 1, 0.15))
        whole = estimate_edge_bounds(d.assign(u=d.full), **QUICK, threshold=0).gamma
        assert estimate_edge_bounds(d, **QUICK, threshold=0).gamma == pytest.approx(whole, rel=0.04)

    def test_the_two_phase_estimate_is_the_weighted_standardised_regression(self):
        d = cohort().assign(p=lambda d: 0.3 + 0.4 * d.y)
        known = d.dropna()
        weights = 1 / known.p
        formula = "y ~ a * u + x + sex"
        model = smf.glm(formula, known, family=sm.families.Binomial(), var_weights=weights).fit()
        for target, who in {"all": 1, "treated": known.a}.items():
            fit = confounding_bounds(d, **POINT, sampling_probability="p", target=target)
            means = [
                np.average(model.predict(known.assign(a=a)), weights=weights * who) for a in (0, 1)
            ]
            assert row(fit, "two_phase").estimate == pytest.approx(means[1] / means[0])

    @pytest.mark.parametrize("known", [None, "p"])
    def test_nobody_of_an_outcome_is_refused(self, known):
        d = cohort().assign(p=0.5)
        with pytest.raises(NotEstimableError, match=r"none of the .* with a = 1 and y = 0"):
            confounding_bounds(
                d.assign(u=d.u.where(d.y >= d.a)), **POINT, sampling_probability=known
            )

    def test_nobody_in_the_middle_of_an_outcome_is_refused(self):
        d = cohort().assign(y=lambda d: np.exp(d.x))
        with pytest.raises(NotEstimableError, match="y from"):
            confounding_bounds(d.assign(u=d.full.where(d.x.abs() > 0.6)), **QUICK)

    @pytest.mark.parametrize("part", [lambda d: d.sex == 1, lambda d: d.x > 0])
    @pytest.mark.parametrize("everywhere", [0, 1])
    def test_one_outcome_alone_in_part_of_the_covariates_is_refused(self, part, everywhere):
        d = cohort()
        with pytest.raises(NotEstimableError, match="same covariates"):
            confounding_bounds(d.assign(u=d.u.where(part(d) | (d.y == everywhere))), **POINT)

    def test_controls_matched_to_the_cases_are_accepted(self):
        d, rng = cohort(20_000), np.random.default_rng(3)
        d["y"] = rng.binomial(1, 0.02 * np.exp(2.5 * d.x) * 2.0**d.full)
        chance = np.where(d.y, 1, 0.04 * np.exp(2.5 * d.x))
        fit = confounding_bounds(d.assign(u=d.full.where(rng.random(len(d)) < chance)), **POINT)
        assert fit.gamma == pytest.approx(2, rel=0.2)

    def test_one_part_of_the_covariates_gives_gamma_but_no_two_phase_estimate(self):
        d = cohort()
        fit = confounding_bounds(d.assign(u=d.full.where(d.x > 0)), **SEEDED)
        assert fit.gamma == pytest.approx(
            estimate_edge_bounds(d[d.x > 0].assign(u=d.full), **POINT).gamma, rel=0.02
        )
        assert "two_phase" not in set(fit.tidy().method)
        assert "covariates unlike" in " ".join(fit.assumption.statements)

    @pytest.mark.parametrize(
        ("value", "words"), [(4, "reciprocals"), (0, "is 0"), (np.nan, "missing")]
    )
    def test_impossible_probabilities_are_refused(self, value, words):
        with pytest.raises(InputError, match=words):
            confounding_bounds(cohort().assign(p=value), **POINT, sampling_probability="p")


class TestUncertainty:
    def test_widens_the_intervals_but_each_arm_needs_only_its_own(self):
        d = cohort(share=0.2)
        joint = confounding_bounds(d, **SEEDED)
        plain = {**SEEDED, "confounder": None}
        passed = confounding_bounds(d, **plain, bounds=estimate_edge_bounds(d, **SEEDED))
        known = row(confounding_bounds(d, **plain, bounds=joint.gamma), "sharp")
        for fit in (joint, passed):
            sharp = row(fit, "sharp")
            assert known.lower < sharp.lower < sharp.upper < known.upper
            assert sharp.conf_low / sharp.lower < 0.9 * known.conf_low / known.lower
            assert sharp.conf_high / sharp.upper > 1.1 * known.conf_high / known.upper

    def test_gamma_and_the_means_share_their_replicates(self):
        # A few heavily weighted people decide both Γ and the treated risk.
        d = table(lambda d: np.where(d.a, np.where(d.u, 0.04, 0.01), 0.5))
        d["w"] = np.where((d.a == 1) & (d.u == 1), 20, 1)
        d["n"] //= d.w
        fit = confounding_bounds(d, **{**COUNTED, "n_boot": 3000}, weights="w", seed=1)
        risks = fit.comparisons[0].arms[1][0].replicates.standardised
        assert np.corrcoef(risks, fit.assumption.replicates)[0, 1] > 0.8

    def test_no_effect_has_a_lower_limit_of_one(self):
        found = estimate_edge_bounds(
            cohort(), **{**SEEDED, "confounder": "site"} | {"covariates": None}
        )
        assert found.conf_low == 1 < found.gamma < found.conf_high

    def test_is_repeatable_on_any_number_of_cores(self):
        one, two = (confounding_bounds(cohort(), **SEEDED, n_jobs=jobs).tidy() for jobs in (1, 2))
        pd.testing.assert_frame_equal(one, two, check_exact=True)

    def test_a_stratified_design_is_not_widened_twice(self):
        plain, stratified = (
            row(confounding_bounds(cohort(), **SEEDED | {"n_boot": 2000}, strata=s), "sharp")
            for s in (None, "site")
        )
        assert stratified.conf_low == pytest.approx(plain.conf_low, rel=0.03)
        assert stratified.conf_high == pytest.approx(plain.conf_high, rel=0.03)

    def test_copied_clusters_add_no_information(self):
        d = cohort(800, share=0.8).assign(person=np.arange(800))
        once = estimate_edge_bounds(d, **SEEDED | {"n_boot": 2000})
        copied = estimate_edge_bounds(
            pd.concat([d] * 5), **SEEDED | {"n_boot": 2000}, cluster="person"
        )
        assert copied.conf_high == pytest.approx(once.conf_high, rel=0.06)

    def test_imputations_pool_on_the_log_scale(self):
        frames = [cohort(seed=seed) for seed in (1, 2, 3)]
        each = [estimate_edge_bounds(frame, **POINT).gamma for frame in frames]
        pooled = estimate_edge_bounds(frames, **SEEDED)
        assert pooled.gamma == pytest.approx(np.prod(each) ** (1 / 3))
        assert confounding_bounds(frames, **SEEDED).gamma == pytest.approx(pooled.gamma)


class TestOtherOptions:
    def test_frequencies_equal_repeated_rows(self):
        d = cohort(600).assign(n=lambda d: 1 + d.site % 3)
        counted = confounding_bounds(d, **POINT, frequency="n").tidy()
        repeated = confounding_bounds(d.loc[d.index.repeat(d.n)], **POINT).tidy()
        pd.testing.assert_frame_equal(counted, repeated)

    def test_weights_reach_gamma(self):
        d = cohort(share=1).assign(w=lambda d: 1 + d.y * d.u)
        slopes = poisson("y ~ a * u", d, var_weights=d.w)
        found = estimate_edge_bounds(d, **QUICK, weights="w")
        assert found.gamma == pytest.approx(largest(slopes["u"], slopes["a:u"]))

    def test_subgroups_each_get_a_two_phase_estimate(self):
        d = table(lambda d: 0.1 * 2.0**d.u * np.where(d.c, 2, 0.5) ** d.a)
        fit = confounding_bounds(hide(d, 0.5), **COUNTED, by="c", family="poisson")
        ratios = fit.tidy().query("method == 'two_phase' and term == 'ratio'")
        assert ratios.estimate.tolist() == pytest.approx([0.5, 2])

    def test_an_outside_target_has_no_two_phase_estimate(self):
        fit = confounding_bounds(cohort(), **SEEDED, target=cohort(50, seed=5))
        assert fit.gamma == pytest.approx(confounding_bounds(cohort(), **POINT).gamma)
        assert "two_phase" not in set(fit.tidy().method)
        assert "target frame" in fit.assumption.statements[-1]

    def test_a_joint_treatment_has_an_effect_in_each_combination(self):
        d = table(lambda d: 0.1 * 3.0 ** (d.u * d.a * d.c))
        fit = confounding_bounds(hide(d, 0.5), **QUICK | {"treatment": ["a", "c"]}, frequency="n")
        assert fit.gamma == pytest.approx(3)

    def test_a_dose_has_gamma_at_the_levels_compared(self):
        d = cohort(share=1).assign(y=lambda d: np.exp(d.u * (0.5 + 0.4 * d.x)))
        fit = confounding_bounds(d, **QUICK | {"treatment": "x"}, levels=[-0.5, 0.5])
        assert fit.gamma == pytest.approx(np.exp(0.7))
        truth = np.exp(0.7 * d.u).mean() / np.exp(0.3 * d.u).mean()
        assert row(fit, "two_phase").estimate == pytest.approx(truth)

    def test_levels_that_are_not_compared_do_not_count(self):
        d = cohort(share=1).assign(a=lambda d: d.site % 3)
        d["y"] = (1.5 + d.a) ** d.u
        assert confounding_bounds(d, **QUICK, levels=[0, 1]).gamma == pytest.approx(2.5)

    def test_censoring_may_depend_on_the_confounder(self):
        d, rng = cohort(20_000), np.random.default_rng(2)
        event = rng.exponential(-1 / np.log1p(-0.2 * 2.0**d.full))
        censoring = rng.exponential(np.where(d.full, 1, 5))
        d = d.assign(y=(event < censoring).astype(int), t=np.minimum(event, censoring))
        fit = confounding_bounds(d, **MODEL, time="t", horizon=1, n_boot=20, seed=1)
        assert fit.gamma == pytest.approx(2, rel=0.12)
        assert row(fit, "two_phase", "mean").estimate == pytest.approx(0.3, abs=0.02)

    def test_a_learner_takes_the_same_gamma(self):
        fit = confounding_bounds(
            cohort(1000),
            **SEEDED,
            learner=LogisticRegression(),
            propensity_learner=LogisticRegression(),
            repeats=1,
        )
        regression = confounding_bounds(cohort(1000), **SEEDED)
        assert fit.gamma == regression.gamma
        assert row(fit, "two_phase").equals(row(regression, "two_phase"))

    @pytest.mark.parametrize(
        "recode",
        [
            lambda u: u.map({0: "no", 1: "yes"}),
            lambda u: u.astype("boolean"),
            lambda u: u.astype("Int64"),
            lambda u: u.map({0: "b", 1: "a"}).astype(pd.CategoricalDtype(["b", "unused", "a"])),
            lambda u: u.map({0: "0", 1: " 1"}).fillna(""),
        ],
    )
    @pytest.mark.parametrize("formula", ["y ~ a + x", "y ~ a * u + x"])
    def test_the_coding_of_the_confounder_does_not_matter(self, recode, formula):
        d = cohort(600)
        expected = estimate_edge_bounds(d, **QUICK, formula=formula)
        found = estimate_edge_bounds(d.assign(u=recode(d.u)), **QUICK, formula=formula)
        assert (found.gamma, found.upper) == pytest.approx((expected.gamma, expected.upper))


class TestRefusals:
    @pytest.mark.parametrize(
        ("change", "words"),
        [
            (lambda d: d.assign(u=np.nan), "never known"),
            (lambda d: d.assign(u=d.u * 0), "is 0 wherever"),
            (lambda d: d[~((d.a == 1) & (d.u == 0))], "nobody has a = 1 and u = 0"),
            (
                lambda d: d[~((d.a == 1) & (d.u == 0) & (d.y == 1))],
                "a = 1 and u = 0, nobody has the event",
            ),
            (lambda d: d.assign(u=d.sex), "cannot be told from"),
        ],
    )
    def test_data_that_do_not_determine_gamma(self, change, words):
        with pytest.raises(NotEstimableError, match=words):
            estimate_edge_bounds(change(cohort()), **POINT)

    def test_a_cell_of_one_person(self):
        d = cohort(share=1).assign(y=lambda d: np.exp(d.x))
        lone = d.index[(d.a == 1) & (d.u == 0)][1:]
        with pytest.raises(NotEstimableError, match="only one person has a = 1 and u = 0"):
            estimate_edge_bounds(d.drop(lone), **QUICK)

    @pytest.mark.parametrize(
        ("options", "words"),
        [
            ({"confounder": []}, "confounder="),
            ({"confounder": "uu"}, "Did you mean 'u'"),
            ({"covariates": ["u"]}, "cannot be both"),
            ({"confounder_range": (1, 0)}, "lower first"),
            ({"confounder_range": (5, 9)}, "same units"),
            ({"confounder_range": {"x": (0, 1)}}, "not among the confounders"),
            ({"confounder": ["u", "x"], "confounder_range": (0, 1)}, "whose range"),
            ({"confounder": ["u", "x"], "formula": "y ~ a + u"}, "but not 'x'"),
        ],
    )
    def test_arguments(self, options, words):
        with pytest.raises(InputError, match=words):
            estimate_edge_bounds(cohort(300), **QUICK | options)

    @pytest.mark.parametrize("options", [{"event": 0}, {"outcome": "sex"}, {"threshold": 0.5}])
    def test_another_outcome(self, options):
        found = estimate_edge_bounds(cohort(), **QUICK)
        with pytest.raises(InputError, match="estimated for y = 1"):
            confounding_bounds(cohort(), **QUICK | {"confounder": None} | options, bounds=found)

    def test_intervals_from_an_estimate_without_replicates(self):
        found = estimate_edge_bounds(cohort(), **QUICK)
        with pytest.raises(InputError, match="n_boot=0"):
            confounding_bounds(cohort(), treatment="a", outcome="y", bounds=found)


def test_the_result_pickles_prints_and_serves_published_means():
    found = pickle.loads(pickle.dumps(estimate_edge_bounds(cohort(), **SEEDED)))
    text = repr(found)
    assert max(map(len, text.splitlines())) <= 80
    assert "taken as constant across the covariates" in " ".join(text.split())
    assert bounds_from_means(0.06, 0.25, found).gamma == found.gamma


@pytest.mark.parametrize("hidden", ["sex", "age"])
def test_nhefs_bounds_contain_the_fully_adjusted_estimate(hidden):
    d = nhefs_complete.load_pandas().data
    names = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "wt71"]
    model = {"treatment": "qsmk", "outcome": "death", "n_boot": 0}
    adjusted = row(confounding_bounds(d, **model, covariates=names), "unconfounded").estimate
    d[hidden] = d[hidden].where(np.random.default_rng(0).random(len(d)) < 0.25)
    names.remove(hidden)
    sharp = row(confounding_bounds(d, **model, covariates=names, confounder=hidden), "sharp")
    assert sharp.lower < adjusted < sharp.upper
