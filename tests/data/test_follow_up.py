"""Follow-up as people hold it: dates, durations, start and stop rows, and person-time."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import boundfit as bf
from benchmarks.survival_worlds import World, heavy
from tests.helpers import NUMBERS, assert_same_numbers, limits, means, rows, run

ROLES = {"outcome": "status", "event": 1, "time": "t", "covariates": ["x", "g"]}


@pytest.fixture(scope="module")
def people():
    data = World(rival=heavy, late=True).draw(900, 0)
    return data.assign(t=np.ceil(data.t * 365), entry=np.floor(data.entry * 365), id=data.index)


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    "form", [lambda c: c, lambda c: c.dt.date, lambda c: c.dt.strftime("%d %b %Y")]
)
def test_dates_count_from_each_person_s_entry(people, form):
    began = pd.Timestamp("2001-01-01") + pd.to_timedelta(people.id * 3, "D")
    dated = people.assign(entry=form(began), t=form(began + pd.to_timedelta(people.t, "D")))
    fit = run(dated, entry="entry", horizon=["1 year", "18 months"], **ROLES)
    assert_same_numbers(fit, run(people, horizon=[365.25, 1.5 * 365.25], **ROLES), 1e-6)
    assert "by 18 months" in said(fit)
    with pytest.raises(bf.InputError, match="both be dates"):
        run(dated, horizon=365, **ROLES)


def test_durations_may_enter_late(people):
    durations = people.assign(
        **{name: pd.to_timedelta(people[name], "D") for name in ("t", "entry")}
    )
    fit = run(durations, entry="entry", horizon=pd.Timedelta(weeks=100), **ROLES)
    assert_same_numbers(fit, run(people, entry="entry", horizon=700, **ROLES))
    assert "by 700 days" in said(fit)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("futime", "by time 9"),
        ("fu_days", "by 9 days"),
        ("SurvMonths", "by 9 months"),
        ("exit_age", "by age 9"),
        ("daytime", "by time 9"),
        ("pyrs", "by 9 years"),
    ],
)
def test_a_column_s_name_may_give_the_unit(people, name, words):
    assert words in said(
        run(people.assign(**{name: people.t / 50}), horizon=9, **ROLES | {"time": name})
    )


def in_periods(people):
    cuts = np.arange(0, 2000, 200)
    periods = people.merge(pd.DataFrame({"cut": cuts}), how="cross").query(
        "cut < t and cut + 200 > entry"
    )
    stop = np.minimum(periods.t, periods.cut + 200)
    return periods.assign(
        status=periods.status * (stop == periods.t),
        t=stop,
        entry=np.maximum(periods.entry, periods.cut),
    )


@pytest.mark.parametrize("cluster", [None, "id"])
def test_start_and_stop_rows_are_the_people_that_they_are(people, cluster):
    periods = in_periods(people)
    periods = periods.sample(frac=1, random_state=0) if cluster else periods
    ours, theirs = (
        run(d, entry="entry", horizon=[400, 900], cluster=cluster, **ROLES)
        for d in (periods, people)
    )
    assert_same_numbers(ours, theirs)
    assert "in 900 people" in said(ours) and f"{len(periods):,} periods" in said(ours)


@pytest.mark.parametrize(
    ("change", "cluster", "words"),
    [
        (lambda d: d.assign(g=d.g + (d.cut > 500)), "id", "'g' changes"),
        (lambda d: d.assign(a=d.a * (d.cut > 300)), None, "'a' changes"),
        (lambda d: d[(d.cut != 400) | (d.id % 9 > 0)], "id", "leave a gap"),
        (
            lambda d: d.assign(status=d.status.mask((d.cut == 200) & (d.id % 9 == 0), 1)),
            "id",
            "follows an event",
        ),
        (
            lambda d: d.assign(status=d.status.mask((d.cut == 200) & (d.id % 9 == 0), 1)),
            None,
            "follows an event",
        ),
        (lambda d: d.assign(a=d.a * (d.cut > 300)).sort_values("t"), None, "cluster="),
        (lambda d: d.sample(frac=1, random_state=0), None, "cluster="),
        (lambda d: d.assign(entry=d.t), None, "never followed"),
    ],
)
def test_periods_that_are_not_one_stretch_are_refused(people, change, cluster, words):
    with pytest.raises(bf.InputError, match=words):
        run(change(in_periods(people)), entry="entry", horizon=900, cluster=cluster, **ROLES)


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}, {"covariates": None}])
def test_so_are_rows_split_at_one_time_in_any_clusters(people, options):
    people = people.assign(entry=0, site=people.id % 20)
    parts = (
        people.assign(t=people.t.clip(upper=90), status=people.status * (people.t <= 90)),
        people.query("t > 90").assign(entry=90),
    )
    split = pd.concat(parts).sort_values(["id", "entry"])
    assert_same_numbers(
        *(run(d, entry="entry", horizon=900, **ROLES | options) for d in (split, people))
    )


@pytest.mark.parametrize("order", [["id"], ["entry", "t"], ["t", "entry"], ["a", "g", "entry"]])
@pytest.mark.parametrize("cluster", [None, "home"])
def test_people_with_coarse_times_stay_apart(people, order, cluster):
    coarse = people.assign(
        t=np.ceil(people.t / 365), entry=people.entry // 365, home=people.id // 3
    )
    fit = run(
        coarse.sort_values(order),
        entry="entry",
        horizon=3,
        cluster=cluster,
        **ROLES | {"covariates": "g"},
    )
    assert fit.description.people == 900


def counts(size=3000):
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=size), rng.uniform(0.5, 30, size)
    a = rng.binomial(1, 1 / (1 + np.exp(-x)))
    return pd.DataFrame(
        {"x": x, "a": a, "pyears": years, "y": rng.poisson(years * 0.1 * np.exp(0.5 * x - 0.4 * a))}
    )


def test_counts_with_person_time_give_rates():
    data = counts()
    fit = run(data, formula="y ~ a + x", time="pyears", n_boot=200)
    model = smf.glm("y ~ a + x", data, family=sm.families.Poisson(), exposure=data.pyears).fit()
    expected = [
        1000 * model.predict(data.assign(a=a), exposure=data.pyears).sum() / data.pyears.sum()
        for a in (0, 1)
    ]
    assert means(fit) == pytest.approx(expected)
    assert limits(fit, term="ratio") == pytest.approx(np.exp(model.conf_int().loc["a"]), rel=0.01)
    assert "the rate of y per 1,000 person-years, in 3,000 rows" in said(fit)
    assert said(bf.from_json(fit.to_json())) == said(fit)
    assert means(run(data, covariates="x", time="pyears")) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    "model",
    [{}, {"covariates": "band"}, {"formula": "y ~ a + C(band)"}, {"formula": "y ~ a * C(band)"}],
)
def test_a_table_of_counts_is_as_certain_as_its_events(model):
    data = counts().assign(band=lambda d: np.digitize(d.x, [-0.5, 0.5]) * bool(model))
    table = data.groupby(["a", "band"], as_index=False)[["y", "pyears"]].sum()
    ours, theirs = (run(d, time="pyears", n_boot=2000, **model) for d in (table, data))
    np.testing.assert_allclose(ours.tidy()[NUMBERS[:3]], theirs.tidy()[NUMBERS[:3]], rtol=1e-6)
    widths = [np.ptp(np.log(limits(fit, term="ratio"))) for fit in (ours, theirs)]
    # The people's own rows also show what the bands leave of x.
    assert (0.8 if model else 0.6) < widths[0] / widths[1] < 1.05
    if not model:
        assert widths[0] == pytest.approx(3.92 * np.sqrt((1 / table.y).sum()), rel=0.05)


def test_causes_are_not_taken_for_counts(people):
    with pytest.raises(bf.InputError, match="causes or counts"):
        run(people, outcome="status", time="t")
    with pytest.raises(bf.InputError, match="must be positive"):
        run(counts().assign(pyears=lambda d: d.pyears * (d.index > 0)), time="pyears")


def test_a_rate_takes_a_hazard_ratio_but_not_lambda_and_so_does_its_control():
    data = counts().assign(twice=lambda d: 2 * d.y)
    fit = run(data, covariates="x", time="pyears", bounds=bf.elicit(hazard_ratio=2))
    assert_same_numbers(fit, run(data, covariates="x", time="pyears"))
    expected = rows(fit, "unconfounded", "ratio").estimate.item()
    assert fit.negative_control("twice").estimate.item() == pytest.approx(expected)
    with pytest.raises(bf.InputError, match="whose person-time"):
        run(data, time="pyears", bounds=bf.elicit(treatment_odds=2))
