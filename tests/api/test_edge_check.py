import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

from boundfit import GraphError, InputError
from boundfit.api.edge_check import check_edge_bounds
from boundfit.data.columns import read_column
from boundfit.data.rows import read_rows
from boundfit.estimators.strength.tail_ratios import tail_risks
from tests.api.validation_studies import cohort, table


def verdicts(d, graph, **options):
    options = {"frequency": "n", **options} if "n" in d else options
    return check_edge_bounds(d, graph, **options).tidy().verdict.tolist()


def test_true_bounds_pass_and_false_ones_fail():
    d = table(lambda d: 0.2 * 2.0**d.u)
    true = "u -> y [lower=1, upper=2, lower_neg=0.75]"
    assert verdicts(d, true) == ["compatible"] * 3
    assert verdicts(d, "u -> y [upper=1.8, lower_neg=0.8]") == ["contradicted"] * 2
    assert verdicts(d, "u -> y [upper=1]") == ["contradicted"]
    assert verdicts(d.assign(u=1 - d.u), "u -> y [lower=0.6]") == ["contradicted"]


def test_sampling_error_is_allowed_for():
    d = table(lambda d: 0.2 * 2.0**d.u, people=160)
    assert verdicts(d, "u -> y [upper=1.5]") == ["compatible"]


def test_the_overall_ratio_is_mantel_and_haenszel_s():
    d = cohort()
    rows = read_rows(d, [read_column(d[name]) for name in ("a", "y", "full")])
    ratio = tail_risks(rows, "a", "y", ["full"]).ratios(True, 0.025)[0][0]
    tables = [pd.crosstab(part.a, part.y).to_numpy()[::-1, ::-1] for _, part in d.groupby("full")]
    assert ratio == pytest.approx(StratifiedTable(tables).riskratio_pooled)


def test_a_breach_in_one_cell_is_found_and_named():
    d = table(lambda d: 0.1 * np.where((d.a == 1) & (d.c == 0), 3, 1) ** d.u)
    result = check_edge_bounds(d, "{a c} -> y  u -> y [upper=2.2]", frequency="n")
    assert result.contradicted == (("u", "y"),)
    assert result.findings[0].estimate == pytest.approx(3)
    assert "u = 1 against u = 0, where a = 1 and c = 0" in result.findings[0].detail


def test_every_pair_of_levels_counts():
    d = table(lambda d: 0.1 * 2.0**d.u, (0, 1, 2))
    assert verdicts(d, "u -> y [upper=3]") == ["contradicted"]


def test_every_threshold_counts_not_the_ratio_of_means():
    d = cohort().assign(y=lambda d: np.random.default_rng(0).normal(72 + 8 * d.sex, 12))
    assert verdicts(d, "sex -> y [lower=1, upper=1.5]") == ["compatible", "contradicted"]


def test_a_group_without_events_can_contradict():
    d = pd.DataFrame({"a": [0, 1, 1], "y": [0, 0, 1], "n": [500, 450, 50]})
    result = check_edge_bounds(d, "a -> y [lower=1, upper=3]", frequency="n")
    assert [finding.verdict for finding in result.findings] == ["compatible", "contradicted"]
    assert result.findings[1].estimate == np.inf


def test_a_continuous_parent_is_adjusted_for():
    rng = np.random.default_rng(0)
    x = rng.normal(size=50_000)
    d = pd.DataFrame(
        {"x": x, "a": rng.binomial(1, expit(2 * x)), "y": rng.binomial(1, expit(2 * x))}
    )
    assert verdicts(d, "x -> {a y}  a -> y [lower=1, upper=1]") == ["compatible"] * 2
    assert verdicts(d, "a -> y [upper=1.5]") == ["contradicted"]


def test_false_alarms_are_rare_with_the_truth_on_the_bound():
    rng, d = np.random.default_rng(0), table(lambda d: 0.2 * 2.0**d.u)
    samples = (d.assign(n=rng.multinomial(2000, d.n / d.n.sum())) for _ in range(200))
    alarms = sum(verdicts(sample, "u -> y [upper=2]") == ["contradicted"] for sample in samples)
    assert 0 < alarms <= 14


def test_weights_and_clusters():
    d = table(lambda d: 0.2 * 2.0**d.u).assign(w=lambda d: np.where(d.u * d.y, 0.3, 1))
    assert verdicts(d, "u -> y [upper=1]", weights="w") == ["compatible"]
    small = cohort(60).assign(person=np.arange(60), n=200)
    assert verdicts(small, "full -> y [upper=1]") == ["contradicted"]
    assert verdicts(small, "full -> y [upper=1]", cluster="person") == ["compatible"]


def test_greater_follows_the_labels_own_order():
    d = table(lambda d: 0.2 * 2.0**d.u)
    labels = d.u.map({0: "mild", 1: "bad"})
    ordered = labels.astype(pd.CategoricalDtype(["mild", "bad"], ordered=True))
    assert verdicts(d.assign(u=ordered), "u -> y [lower=1]") == ["compatible"]
    assert verdicts(d.assign(u=labels), "u -> y [lower=1]") == ["not checked"]


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("a [latent]", "a is latent"),
        ("w [latent]  w -> y", "w, another parent of y, is latent"),
        ("a <-> y", "not measured"),
        ("y -> s  s [selected]", "selects on s"),
        ("copy -> y", "too few people"),
    ],
)
def test_an_edge_that_data_cannot_check_says_why(rest, words):
    result = check_edge_bounds(cohort().assign(copy=lambda d: d.a), f"a -> y [upper=1]  {rest}")
    assert result.unchecked == (("a", "y"),)
    assert words in " ".join(repr(result).split())


def test_bad_input():
    with pytest.raises(InputError, match="Did you mean 'sex'"):
        check_edge_bounds(cohort(), "sexx -> y [lower=1]")
    with pytest.raises(GraphError, match="no bounded edge"):
        check_edge_bounds(cohort(), "a -> y")
    with pytest.raises(InputError, match="missing"):
        check_edge_bounds(cohort(), "u -> y [lower=1]")
    result = check_edge_bounds(cohort(), "u -> y [lower=1]", missing="drop")
    assert result.findings[0].n == cohort().u.count()


def test_the_result_pickles_and_prints():
    result = check_edge_bounds(cohort(), "full -> y [upper=1]  {x a sex} -> y  x -> a [lower=1]")
    text = repr(pickle.loads(pickle.dumps(result)))
    assert "1 contradicted, 1 compatible" in text
    assert max(map(len, text.splitlines())) <= 80
