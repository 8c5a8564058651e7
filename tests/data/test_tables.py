"""Tables as files and other programs leave them: headers, dates, types and stacked imputations."""

import datetime
import io
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from statsmodels.genmod import families

import boundfit as bf
from boundfit.data.columns import levels_of, read_column
from tests.helpers import assert_same_numbers, means, run

MODEL = {"formula": "y ~ a + x", "n_boot": 20}
EDGE = "a -> y [lower=1, upper=3]"


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    a, x = rng.integers(2, size=300), rng.integers(400, size=300)
    y = rng.binomial(1, 0.2 + 0.2 * a + x / 1000)
    return pd.DataFrame({"a": a, "y": y, "x": x, "code": 10 * rng.integers(1, 4, size=300)})


def dates(days):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")


def reread(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y",
             "%d%b%Y", "%B %d, %Y", "%d/%m/%Y %H:%M"]
)  # fmt: skip
def test_dates_as_text_are_days(data, form):
    text = dates(data["x"]).dt.strftime(form).mask(data.index == 3)
    expected = (data["x"] + 18_262).mask(data.index == 3)
    np.testing.assert_array_equal(read_column(text), expected)


@pytest.mark.parametrize(
    "texts",
    [["01/02/2020", "03/04/2020"], ["13/01/2020", "01/13/2020"], ["13/01/20"], ["2020-02-30"]],
)
def test_dates_that_could_be_read_two_ways_or_none_are_refused(texts):
    with pytest.raises(bf.InputError, match="holds dates"):
        read_column(pd.Series(texts))


def arrow(values, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values).cast(kind)))


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: arrow(dates(x), pa.date32()),
        lambda x: arrow(dates(x), pa.timestamp("s")),
        lambda x: arrow(pd.to_timedelta(x, unit="D"), pa.duration("s")),
        lambda x: arrow(x.astype(str), pa.string_view()),
        lambda x: dates(x).dt.to_period("D"),
        lambda x: dates(x).dt.date,
        lambda x: pd.Series([datetime.timedelta(int(days)) for days in x], dtype=object),
    ],
)
def test_any_type_of_date_or_duration_is_a_number(data, convert):
    assert_same_numbers(run(data.assign(x=convert(data["x"])), **MODEL), run(data, **MODEL), 1e-5)


def test_arrow_text_is_labels_and_identifiers(data):
    data = data.assign(a=data["a"].map({0: "no", 1: "yes"}), home=(data.index // 3).astype(str))
    viewed = data.assign(**{name: arrow(data[name], pa.string_view()) for name in ("a", "home")})
    options = {"cluster": "home", "weights": "code", **MODEL}
    assert_same_numbers(run(viewed, **options), run(data, **options), 0)


def test_the_zeros_of_a_sas_transport_file_are_zeros(data):
    transported = data.astype(float).replace(0, 5.397605346934028e-79)
    assert_same_numbers(run(transported, **MODEL), run(data, **MODEL), 0)


def test_spellings_that_look_alike_are_one_label():
    texts = [
        "usual care",
        "usual\u00a0care",
        "ｕｓｕａｌ\u3000ｃａｒｅ",
        "\ufeffusual  care",
        "10²",
    ]
    assert levels_of(read_column(pd.Series(texts))) == ["10²", "usual care"]


def test_empty_rows_are_nobody(data):
    lines = data.to_csv(index=False).splitlines()
    padded = reread("\n".join([*lines[:9], ",,,", *lines[9:], ",,,", " ,,,"]))
    assert str(run(padded, **MODEL)) == str(run(data, **MODEL))
    weighted = run(padded, weights=padded["code"].to_numpy(), **MODEL)
    assert_same_numbers(weighted, run(data, weights="code", **MODEL), 0)
    assert str(bf.check_edge_bounds(padded, EDGE)) == str(bf.check_edge_bounds(data, EDGE))
    padded.loc[8, "code"] = 10
    with pytest.raises(bf.InputError, match="missing"):
        run(padded, **MODEL)


@pytest.mark.parametrize("spell", [str.upper, " {} ".format])
def test_a_header_is_found_whatever_its_case_and_spaces(data, spell):
    untidy = data.rename(columns=spell)
    for options in (MODEL, {"covariates": "x", "family": "binomial"}):
        expected = run(data, weights="code", target=data[:99], **options)
        assert str(run(untidy, weights="code", target=untidy[:99], **options)) == str(expected)
    assert str(bf.check_edge_bounds(untidy, EDGE)) == str(bf.check_edge_bounds(data, EDGE))
    assert list(untidy) == list(map(spell, data))


def test_headers_that_differ_by_case_are_kept_apart(data):
    assert_same_numbers(run(data.assign(X=data["code"]), **MODEL), run(data, **MODEL), 0)
    with pytest.raises(bf.InputError, match="2 columns named 'Code'"):
        run(data.assign(CODE=1), covariates="Code")
    with pytest.raises(bf.InputError, match="both name the column 'x'"):
        run(data, outcome="x", covariates="X")


@pytest.mark.parametrize(
    ("title", "separator", "cause"),
    [("", ";", "separator"), ("", "\t", "separator"), ("Study, 2020\n", ",", "header row"),
     ("Study\n", ",", "header row"), ("Study,,,\n", ",", "header row")],
)  # fmt: skip
def test_a_misread_file_is_named_as_one(data, title, separator, cause):
    misread = reread(title + data.to_csv(index=False, sep=separator))
    for call in (run, lambda d: run(d, **MODEL), lambda d: bf.check_edge_bounds(d, EDGE)):
        with pytest.raises(bf.InputError, match=cause):
            call(misread)


@pytest.fixture
def imputed(data):
    lacking = data.index % 5 == 0
    return [data.assign(x=data["x"].mask(lacking, fill)) for fill in (np.nan, 100, 200, 300)]


@pytest.mark.parametrize("name", [".imp", "_mi_m", "_Imputation_"])
def test_stacked_imputations_are_refused_and_the_advice_pools_them(imputed, name):
    df = pd.concat(frame.assign(**{name: m}) for m, frame in enumerate(imputed))
    with pytest.raises(bf.InputError, match="stacks several imputations") as caught:
        run(df, missing="drop", **MODEL)
    advice = "[" + str(caught.value).partition("[")[2].partition("]")[0] + "]"
    assert_same_numbers(run(eval(advice, {"df": df}), **MODEL), run(imputed[1:], **MODEL), 0)


@pytest.mark.parametrize("missing", ["raise", "drop"])
def test_a_list_that_holds_the_incomplete_frame_is_refused(imputed, missing):
    with pytest.raises(bf.InputError, match=r"before imputation|incomplete original"):
        run(imputed, missing=missing, **MODEL)


@pytest.mark.parametrize(
    ("column", "term", "truth"),
    [
        (lambda d: d["code"].astype(str), 'I(z == "20")', "code == 20"),
        (lambda d: d["code"].astype(str), 'z.isin(["20", "30"])', "code >= 20"),
        (lambda d: d["code"].astype(str), 'np.isin(z, ["20"])', "code == 20"),
        (lambda d: d["code"].astype(str).astype("category"), "I(z == 20)", "code == 20"),
        (lambda d: d["code"].map("n\u00a0{} ".format), 'I(z != "n\u00a020 ")', "code == 20"),
        (lambda d: dates(d["x"]).astype(str), 'I(z > "2020-02-01")', "x > 31"),
        (lambda d: pd.cut(d["code"], 3, labels=[*"zyx"]), 'I(z >= "y")', "code >= 20"),
    ],
)
def test_a_formula_sees_the_values_that_the_user_sees(data, column, term, truth):
    data = data.assign(z=column(data), truth=data.eval(truth))
    cells = data.groupby(["a", "truth"])["y"].mean().unstack()
    expected = cells @ data["truth"].value_counts(normalize=True)
    assert means(run(data, formula=f"y ~ a * {term}")) == pytest.approx(expected.tolist())


def test_a_comparison_that_matches_nothing_is_refused(data):
    with pytest.raises(bf.InputError, match="same in every row"):
        run(data, formula='y ~ a + I(code == "twenty")')


@pytest.mark.parametrize("missing", [None, True, pd.DataFrame.dropna, np.array(["drop", "raise"])])
def test_missing_must_be_one_of_its_words(data, missing):
    with pytest.raises(bf.InputError, match="missing must be one of"):
        run(data, missing=missing)


def test_a_formula_leaves_the_warning_filters_alone(data, monkeypatch):
    seen = []
    monkeypatch.setattr(np, "spy", lambda x: seen.append(list(warnings.filters)) or x, False)
    run(
        data.assign(y=data["y"] + data["x"] + 1), formula="y ~ a + np.spy(x)", family=families.Gamma
    )
    assert seen
    assert all(filters == warnings.filters for filters in seen)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_too_little_memory_is_our_own_error():
    script = """
import resource, numpy as np, pandas as pd, patsy, boundfit as bf
row = np.arange(200_000)
data = pd.DataFrame({"a": row % 2, "y": row % 3 == 0, "x": row, "site": row % 751})
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30, used + 2**30))
bf.confounding_bounds(data, treatment="a", formula="y ~ a + x * C(site)")
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "InputError: There is too little memory for a model with 1,503 columns" in error
