"""polars and Arrow frames give what pandas gives, and only the columns used are converted."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import boundfit as bf
from benchmarks.linearised import draw
from tests.helpers import assert_same_numbers, run

CONVERSIONS = [pl.from_pandas, pa.Table.from_pandas]


def cohort():
    data = draw(600, 0)
    return data.assign(
        arm=np.where(data["a"], "drug", "placebo"),
        grade=pd.Categorical.from_codes(data["code"] % 3, ["low", "mid", "high"], ordered=True),
        entered=pd.Timestamp("2020-01-01") + pd.to_timedelta(data["code"], "D"),
        smoker=pd.array(np.where(data["code"] == 0, None, data["z"] == 1), "boolean"),
    )


@pytest.mark.parametrize("convert", CONVERSIONS)
def test_every_function_gives_the_same_table(convert):
    data, quick = cohort(), {"n_boot": 20, "seed": 1}
    model = {"formula": "y ~ arm + grade + entered + smoker", "treatment": "arm", "missing": "drop"}
    calls = [
        lambda d: run(d, weights="w", cluster="home", n_boot=20, **model),
        lambda d: run([d, d], covariates="x", family="binomial", target=d),
        lambda d: run(d, graph="U [latent]; U -> a -> y; x -> y; U -> y [lower=1, upper=2]"),
        lambda d: bf.estimate_effect(d, "a -> y", treatment={"a": 1}, outcome="y", **quick),
        lambda d: bf.interference_effects(d, treatment="a", outcome="y", group="home", **quick),
    ]
    for call in calls:
        assert_same_numbers(call(convert(data)), call(data))


def test_a_column_that_is_not_used_is_not_converted():
    data = pl.from_pandas(cohort()).with_columns(pl.Series("odd", [object()] * 600, pl.Object))
    assert_same_numbers(run(data, covariates="z"), run(cohort(), covariates="z"))


def test_an_enum_keeps_its_order_and_a_categorical_is_sorted():
    data = pl.from_pandas(cohort()).with_columns(pl.col("grade").cast(pl.String))
    kinds = pl.Enum(["low", "mid", "high"]), pl.Categorical
    frames = (data.with_columns(pl.col("grade").cast(kind)) for kind in kinds)
    levels = [run(frame, treatment="grade").description.levels for frame in frames]
    assert levels == [("low", "mid", "high"), ("high", "low", "mid")]


@pytest.mark.parametrize("convert", CONVERSIONS)
def test_errors_still_know_the_other_columns(convert):
    with pytest.raises(bf.InputError, match="Did you mean 'smoker'"):
        run(convert(cohort()), covariates="smokes")
    with pytest.raises(bf.InputError, match="'smoker' has"):
        run(convert(cohort()), covariates="smoker")


def test_a_lazy_frame_is_to_be_collected():
    with pytest.raises(bf.InputError, match=r"\.collect\(\)"):
        run(pl.from_pandas(cohort()).lazy())


def test_a_polars_column_gives_values_where_a_pandas_one_does():
    data = pl.from_pandas(cohort())
    assert_same_numbers(run(data, weights=data["w"]), run(cohort(), weights="w"))
    with pytest.raises(bf.InputError, match="not as its values"):
        run(data, treatment=data["a"])


def test_what_cannot_be_converted_is_named():
    with pytest.raises(bf.InputError, match="'code' has the type Int128"):
        run(pl.from_pandas(cohort()).cast({"code": pl.Int128}), covariates="code")
    with pytest.raises(bf.InputError, match="not RecordBatch"):
        run(pa.RecordBatch.from_pandas(cohort()))
