"""Frames as people really bring them: each gives the right answer, or an error that explains."""

import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from benchmarks.studies import cohort
from tests.helpers import assert_same_numbers, limits, means, rows, run

SMALL = pd.DataFrame({"a": [0, 0, 0, 0, 1, 1, 1, 1], "y": [1, 0, 0, 0, 1, 1, 1, 0]})
CODINGS = {
    "bool": lambda s: s.astype(bool),
    "nullable boolean": lambda s: s.astype("boolean"),
    "nullable integer": lambda s: s.astype("Int64"),
    "object bool": lambda s: s.astype(bool).astype(object),
    "categorical": lambda s: s.astype("category"),
    "reversed categorical": lambda s: pd.Categorical(s, [1, 0]),
    "categorical bool": lambda s: s.astype(bool).astype("category"),
    "categorical digits": lambda s: s.astype(str).astype("category"),
    "digits": lambda s: s.astype(str),
    "no/yes": lambda s: s.map({0: "no", 1: "yes"}),
    "yes first": lambda s: pd.Categorical(s.map({0: "No", 1: "Yes"}), ["Yes", "No", "Unsure"]),
    "untidy": lambda s: s.map({0: "No", 1: "Yes"}).mask((s == 1) & (s.index == 5), "yes "),
    "TRUE/FALSE": lambda s: s.map({0: "FALSE", 1: "TRUE"}).astype("string"),
}


@pytest.fixture
def data():
    frame = cohort(300, 2, seed=5).rename(columns={"event": "y", "x0": "x", "x1": "z"})
    return frame.assign(site=np.resize(list("pqrs"), 300))


@pytest.mark.parametrize("column", ["a", "y"])
@pytest.mark.parametrize("coding", CODINGS)
def test_any_coding_of_a_binary_column_gives_the_same_risks(column, coding):
    fit = run(SMALL.assign(**{column: CODINGS[coding](SMALL[column])}), n_boot=20)
    assert means(fit) == pytest.approx([0.25, 0.75])
    assert rows(fit, "sharp", "ratio")["estimate"].item() == pytest.approx(3)


def test_the_summary_names_the_event_and_a_control_label_is_the_reference():
    labelled = pd.DataFrame(
        {
            "a": SMALL["a"].map({0: "untreated", 1: "treated"}),
            "y": SMALL["y"].map({0: "alive", 1: "dead"}),
        }
    )
    fit = run(labelled, event="dead")
    assert rows(fit, "sharp", "difference")["estimate"].item() == pytest.approx(0.5)
    assert "treated vs untreated" in str(fit)
    assert "dead" in str(fit)


@pytest.mark.parametrize("family", [None, "poisson"])
@pytest.mark.parametrize("labels", [("alive", "dead"), (1, 2), ("1", "2")])
def test_two_labels_with_no_obvious_event_ask_for_one(labels, family):
    frame = SMALL.assign(y=[labels[value] for value in SMALL["y"]])
    with pytest.raises(bf.InputError, match="event="):
        run(frame, family=family)
    assert means(run(frame, event=labels[1])) == pytest.approx([0.25, 0.75])


def test_labels_that_differ_by_spaces_are_one_and_by_case_are_shown(data):
    clean = run(data, covariates="site")
    data.loc[0, "site"] = " p "
    assert_same_numbers(run(data, covariates="site"), clean)
    data.loc[0, "site"] = "P"
    with pytest.raises(bf.InputError, match="'P' and 'p'"):
        run(data, covariates="site")
    data.loc[0, "site"] = "p."
    with pytest.raises(bf.InputError, match="full stop"):
        run(data, covariates="site")


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_numbers_stored_as_text_are_numbers(data, dtype):
    text = data.assign(x=data["x"].map(" {!r}".format).astype(dtype))
    assert_same_numbers(run(text, covariates="x"), run(data, covariates="x"))


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("value", ["71,5", "1,200", ".", "n/a", "<0.1", "unknown"])
def test_a_stray_value_among_numbers_is_named(data, value, dtype):
    text = data["x"].astype(str).mask(data.index == 7, value).astype(dtype)
    with pytest.raises(bf.InputError, match="'x'") as caught:
        run(data.assign(x=text), covariates="x")
    assert repr(value) in str(caught.value)


@pytest.mark.parametrize("spelling", ["{:.1f} kg", "${:,.2f}", "{:.1f}%"])
def test_numbers_with_units_never_become_a_factor(data, spelling):
    with pytest.raises(bf.InputError, match="looks numeric"):
        run(data.assign(x=data["weight"].map(spelling.format)), covariates="x")


def test_a_few_numeric_looking_labels_are_a_factor_and_dates_are_numbers(data):
    parity = data["site"].map({"p": "0", "q": "1", "r": "2", "s": "3+"})
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(data["x"] * 100, unit="D")
    assert_same_numbers(
        run(data.assign(site=parity, x=dates), covariates=["site", "x"]),
        run(data, covariates=["site", "x"]),
    )


@pytest.mark.parametrize(
    "name", ["C", "Q", "I", "np", "lambda", "blood pressure", "bmi.z", "größe", 3, "a+b", "x')#"]
)
@pytest.mark.parametrize("role", ["x", "a", "y"])
def test_a_columns_name_does_not_matter(data, name, role):
    names = {"x": "x", "a": "a", "y": "y", role: name}
    renamed = data.rename(columns=names)
    x, a, y = names.values()
    assert_same_numbers(
        run(renamed, treatment=a, outcome=y, covariates=[x]), run(data, covariates="x")
    )
    assert_same_numbers(
        run(renamed, treatment=a, formula=f"`{y}` ~ `{a}` * `{x}` + C(site) + I(`{x}`**2)"),
        run(data, formula="y ~ a * x + C(site) + I(x**2)"),
    )


@pytest.mark.parametrize("name", ["C", "I", "lambda", "bmi.z", "größe", "df"])
def test_awkward_names_need_no_quotes_in_a_formula(data, name):
    assert_same_numbers(
        run(data.rename(columns={"x": name}), formula=f"y ~ a + bs({name}, df=4) + C(site)"),
        run(data, formula='y ~ a + bs(Q("x"), df=4) + factor(site)'),
    )


def test_a_caret_is_a_power_and_a_bare_power_is_refused(data):
    data["age"] = (40 + 10 * data["x"]).astype(int)
    squared = run(data.assign(square=data["age"] ** 2), formula="y ~ a + age + square")
    assert_same_numbers(run(data, formula="y ~ a + age + I(age^2)"), squared)
    for term in ("age**2", "age^2"):
        with pytest.raises(bf.InputError, match=r"I\(age\*\*2\)"):
            run(data, formula=f"y ~ a + {term}")
    assert_same_numbers(run(data, formula="y ~ (a + x)^2"), run(data, formula="y ~ a * x"))


@pytest.fixture
def doses():
    rng = np.random.default_rng(0)
    a, x = rng.uniform(0, 8, (2, 100))
    return pd.DataFrame({"a": a, "x": x, "y": 2 * a + x})


@pytest.mark.parametrize("term", ["a", "bs(a, 5)", "cr(a, 4)", "center(a)", "standardize(a)"])
def test_transforms_are_frozen_at_the_fit(doses, term):
    fit = run(doses, formula=f"y ~ {term} + x", family="gaussian", levels=[5, 2], n_boot=20)
    assert rows(fit, "sharp", "difference")["estimate"].item() == pytest.approx(6)


@pytest.mark.parametrize(
    "term", ["I(a - a.mean())", "I(a / np.max(a))", "a.rank()", "a + I(x > x.median())"]
)
def test_terms_that_look_across_rows_are_refused(doses, term):
    with pytest.raises(bf.InputError, match="depends on other rows"):
        run(doses, formula=f"y ~ {term} + x", family="gaussian", levels=[5, 2])


def test_a_dose_needs_levels_within_the_data(doses):
    with pytest.raises(bf.InputError, match=r"continuous.*levels="):
        run(doses)
    with pytest.raises(bf.NotEstimableError, match="a = 80"):
        run(doses, levels=[2, 80])


@pytest.mark.parametrize(
    ("product", "term"),
    [
        (lambda d: d["a"] * d["x"], "a:x"),
        (lambda d: (d["a"] * d["x"]).round(3), "a:x"),
        (lambda d: (1 - d["a"]) * d["x"], "a:x"),
        (lambda d: d["a"] * (d["x"] - 3), "a:x"),
        (lambda d: d["a"] * (d["site"] == "q"), "a:site"),
    ],
)
def test_a_stored_product_is_refused(data, product, term):
    with pytest.raises(bf.InputError, match=f"'a_x'.*write {term}"):
        run(data.assign(a_x=product(data)), covariates=["x", "site", "a_x"])


def test_a_stored_function_of_a_dose_is_refused(doses):
    for stored, term in {"a * x": "a:x", "a ** 2": r"I\(a\*\*2\)"}.items():
        with pytest.raises(bf.InputError, match=term):
            run(doses.assign(s=doses.eval(stored)), covariates=["x", "s"], levels=[2, 5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "y ~ x"}, "lacks the treatment"),
        ({"formula": "y ~ x + a - a"}, "lacks the treatment"),
        ({"formula": "y ~ a + y"}, "both the outcome"),
        ({"formula": "np.log(weight) ~ a"}, "must be one column"),
        ({"formula": "y ~ a + wieght"}, "Did you mean 'weight'"),
        ({"formula": "y ~ a + "}, "cannot be read"),
        ({"formula": "y ~ a + ."}, "covariates="),
        ({"formula": "y ~ a + poly(x, 2)"}, "cannot be evaluated"),
        ({"formula": "y ~ a + log(x)"}, r"log\(x\).*missing or infinite"),
        ({"formula": "y ~ a + " + "(" * 5000 + "x" + ")" * 5000 + "+ x" * 2000}, "too"),
        ({"formula": "y ~ a", "covariates": ["x"]}, "together"),
        ({"covariates": ["x", "a"]}, "both the treatment"),
        ({"covariates": ["y"]}, "both the outcome"),
        ({"covariates": ["sites"]}, "Did you mean 'site'"),
        ({"conf_level": 95}, "Did you mean 0.95"),
        ({"n_boot": -1}, "n_boot"),
        ({"seed": 1.5}, "seed"),
        ({"family": "logit"}, "family"),
        ({"weights": "x"}, "negative"),
        ({"frequency": "cost"}, "weights="),
        ({"reference": 7}, "not a value of 'a'"),
        ({"missing": "omit"}, "missing"),
        ({"folds": 3}, "learner="),
    ],
)
def test_mistaken_arguments_are_explained(data, options, message):
    with pytest.raises(bf.InputError, match=message):
        run(data, **options)


def test_missing_values_are_counted_or_dropped_whatever_the_index(data):
    data.loc[[1, 2], "x"] = np.nan, np.inf
    data.loc[[2, 3], "site"] = None, ""
    data["unused"] = np.nan
    data.index = np.random.default_rng(0).integers(5, size=len(data))
    before = data.copy()
    with pytest.raises(bf.InputError, match="'x' has 2, 'site' has 2"):
        run(data, covariates=["x", "site"])
    fit = run(data, covariates=["x", "site"], missing="drop", n_boot=50)
    complete = data.iloc[[0, *range(4, 300)]].reset_index()
    assert_same_numbers(fit, run(complete, covariates=["x", "site"], n_boot=50), 0)
    assert fit.n == 297
    assert "297 of 300" in str(fit)
    pd.testing.assert_frame_equal(data, before)


def test_changing_the_frame_afterwards_leaves_the_result_alone(data):
    fit, expected = run(data, formula="y ~ a + x"), run(data, formula="y ~ a + x").model.params
    data.loc[:, "x"] = 0.0
    assert fit.model.params.equals(expected)


def test_the_ratio_is_of_averages():
    cells = [(0, 0, 5, 50), (0, 1, 8, 40), (1, 0, 2, 4), (1, 1, 3, 6)]
    frame = pd.DataFrame(
        [(x, a, int(i < events)) for x, a, events, n in cells for i in range(n)], columns=[*"xay"]
    )
    ratio = rows(run(frame, formula="y ~ a * x"), "sharp", "ratio")["estimate"].item()
    assert ratio == pytest.approx(0.23 / 0.14)


def test_weights_reach_the_average_and_their_scale_does_not_matter():
    frame = pd.DataFrame(
        [(0, 0, 1, 9), (1, 0, 2, 9), (0, 1, 3, 1), (1, 1, 8, 1)], columns=[*"axyw"]
    )
    for role in ("weights", "frequency"):
        fit = run(frame, formula="y ~ a * x", n_boot=50, **{role: "w"})
        assert means(fit) == pytest.approx([1.2, 2.6])
    options = {"formula": "y ~ a + x", "n_boot": 200}
    assert_same_numbers(
        run(frame, weights="w", **options), run(frame, weights=frame["w"] * 1e6, **options)
    )


def test_frequencies_equal_repeated_rows_even_for_a_splines_knots(data):
    data["f"] = np.random.default_rng(1).integers(4, size=len(data)) * (1 + 3 * (data["x"] > 0))
    options = {"formula": "y ~ a + bs(x, 6)", "n_boot": 100}
    counted = run(data, frequency="f", **options)
    repeated = run(data.loc[data.index.repeat(data["f"])], **options)
    assert_same_numbers(counted, repeated)
    np.testing.assert_allclose(counted.model.bse, repeated.model.bse, rtol=1e-5)


def test_the_offset_stays_in_the_predictions():
    frame = pd.DataFrame([(0, 10, 1), (0, 30, 3), (1, 10, 2), (1, 30, 6)], columns=[*"aty"])
    frame["log_t"] = np.log(frame["t"])
    for options in ({"offset": "log_t"}, {"offset": frame["log_t"].to_numpy()}):
        assert means(run(frame, family="poisson", n_boot=20, **options)) == pytest.approx([2, 4])
    longer = pd.concat([frame, frame.iloc[[1, 1]]])
    fit = run(longer, formula="y ~ a + offset(log(t))")
    assert means(fit) == pytest.approx(np.array([0.1, 0.2]) * longer["t"].mean())


@pytest.mark.parametrize("outcome", ["y", "count", "cost"])
def test_a_level_with_one_row_and_an_unused_category_lose_no_replicate(data, outcome):
    data["site"] = pd.Categorical(data["site"].mask(data.index == 0, "t"), [*"pqrstu"])
    fit = run(data, outcome=outcome, covariates=["x", "site"], n_boot=500)
    without = run(data[1:], outcome=outcome, covariates=["x", "site"], n_boot=500)
    assert np.ptp(limits(fit)) == pytest.approx(np.ptp(limits(without)), rel=0.2)


@pytest.mark.parametrize(("outcome", "value"), [("y", 0), ("y", 1), ("count", 0)])
def test_an_arm_with_no_events_or_only_events_is_refused(data, outcome, value):
    data.loc[data["a"] == 1, outcome] = value
    with pytest.raises(bf.NotEstimableError, match="a = 1"):
        run(data, outcome=outcome, covariates="x")


@pytest.mark.parametrize("outcome", ["y", "count"])
@pytest.mark.parametrize("level", ["p", "s"])
def test_a_covariate_level_with_no_events_has_risks_of_zero(data, outcome, level):
    barren = data["site"] == level
    data.loc[barren, outcome] = 0
    fit = run(data, formula=f"{outcome} ~ a + x + site", n_boot=200)
    rest = run(data[~barren], formula=f"{outcome} ~ a + x + site")
    assert means(fit) == pytest.approx(0.75 * np.array(means(rest)), abs=1e-9)
    assert np.isfinite(limits(fit)).all()
    assert "separation" in str(fit)


def test_a_cell_with_no_events_in_a_saturated_model_has_its_observed_risk(data):
    data.loc[(data["site"] == "q") & (data["a"] == 1), "y"] = 0
    data.loc[(data["site"] == "r") & (data["a"] == 0), "y"] = 1
    expected = data.groupby(["a", "site"])["y"].mean().groupby("a").mean()
    assert means(run(data, formula="y ~ a * site", n_boot=50)) == pytest.approx(expected.tolist())


def test_a_thin_cell_with_no_events_is_not_taken_as_certain():
    cells = [(0, 0, 40, 250), (0, 1, 40, 250), (1, 0, 75, 490), (1, 1, 0, 10)]
    frame = pd.DataFrame(
        [(x, a, int(i < events)) for x, a, events, n in cells for i in range(n)], columns=[*"xay"]
    )
    fit = run(frame, formula="y ~ a * x", n_boot=4000)
    # Jeffreys' upper limit for 0 of 10 is 0.217, and that cell stands for half the people.
    assert limits(fit, term="mean")[3] == pytest.approx(0.08 + 0.217 / 2, abs=0.03)


def test_rare_covariates_are_not_mistaken_for_products(data):
    treated, untreated = data.index[data["a"] == 1][0], data.index[data["a"] == 0][0]
    data = data.assign(hiv=data.index == treated, tb=data.index.isin([treated, untreated]))
    assert run(data, outcome="weight", covariates=["hiv", "tb"]).n == len(data)


def test_two_encodings_of_an_accent_are_one_label(data):
    cafe = data["site"].replace({"p": "caf\u00e9", "q": "cafe\u0301"})
    assert_same_numbers(
        run(data.assign(site=cafe), covariates="site"),
        run(data.replace({"site": {"q": "p"}}), covariates="site"),
    )


def test_a_covariate_that_predicts_the_outcome_perfectly_is_refused(data):
    with pytest.raises(bf.NotEstimableError, match="perfectly"):
        run(data.assign(y=data["x"] > 0), covariates="x")


def test_duplicate_constant_and_huge_covariates_change_nothing(data):
    data["t"] = (data["z"] * 3).round()
    clean = run(data, formula="y ~ a * t + x + I(t**2)", n_boot=200)
    awkward = data.assign(
        year=data["t"] + 2010, big=1e9 * data["x"] + 5e9, copy=data["x"], one=1.0, label="k"
    )
    formula = "y ~ a * year + I(year**2) + big + copy + one + label"
    assert_same_numbers(run(awkward, formula=formula, n_boot=200), clean, 1e-4)


def test_an_empty_cell_is_named(data):
    data = data[~((data["a"] == 1) & (data["site"] == "r"))]
    with pytest.raises(bf.NotEstimableError, match=r"not estimable.*a = 1 and site = r"):
        run(data, formula="y ~ a * site + x")
    assert run(data, formula="y ~ a * site + x", target="treated").n == len(data)


@pytest.mark.parametrize(
    ("rule", "covariate"),
    [(lambda d: d["site"].isin(["p", "r"]), "site"), (lambda d: d["x"] > 0.2, "x")],
)
def test_a_covariate_that_determines_the_treatment_is_named(data, rule, covariate):
    with pytest.raises(bf.NotEstimableError, match=f"not estimable: '{covariate}' determines"):
        run(data.assign(a=rule(data)), covariates=["x", "site"])


def test_a_linear_fit_below_zero_is_refused_and_the_default_cannot_cross(data):
    data["y"] = np.exp(2 * data["x"])
    with pytest.raises(bf.NotEstimableError, match="outside the range"):
        run(data, covariates="x", family="gaussian")
    table = run(data, covariates="z", n_boot=50).tidy()
    assert (table["lower"] <= table["upper"]).all()


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("family", ["poisson", "gamma", "gaussian"])
def test_the_outcomes_unit_leaves_ratios_alone(data, family, unit):
    first, second = (
        run(data.assign(y=data["weight"] * scale), covariates="x", family=family, n_boot=100)
        for scale in (1, unit)
    )
    assert limits(second, "sharp", "ratio") == pytest.approx(limits(first, "sharp", "ratio"), 1e-4)


def test_all_errors_are_value_errors():
    for error in (bf.InputError, bf.GraphError, bf.NotEstimableError, bf.ConvergenceError):
        assert issubclass(error, bf.BoundfitError)
    with pytest.raises(ValueError, match="pandas DataFrame"):
        run({"a": [0, 1]})
