import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

from benchmarks import interference_worlds as worlds
from benchmarks.interference_worlds import World, graph_of
from boundfit.api.interference import interference_effects
from boundfit.core.errors import ConvergenceError, InputError, NotEstimableError

GROUPS = worlds.households(200, [1, 2, 3, 5], np.random.default_rng(0))
WORLD = World(graph_of("hubs", 500), base=-1.5, spill=0.1, theta=0.2)
PEOPLE = next(WORLD.samples(1, np.random.default_rng(0)))
ROLES = {"treatment": "a", "outcome": "y", "covariates": "x", "seed": 1}


def in_groups(data=GROUPS, **options):
    return interference_effects(data, **ROLES | {"group": "group", "n_boot": 100} | options)


def on_network(data=PEOPLE, **options):
    return interference_effects(data, **ROLES | {"network": WORLD.ties} | options)


def sample_of(world, seed=0):
    return next(world.samples(1, np.random.default_rng(seed)))


def test_the_three_forms_of_a_network_give_one_answer():
    names = {node: f"p{node}" for node in WORLD.graph}
    named = PEOPLE.assign(name=PEOPLE.index.map(names))
    graph = nx.relabel_nodes(WORLD.graph, names)
    expected = on_network().tidy()
    assert_frame_equal(on_network(named.set_index("name"), network=graph).tidy(), expected)
    frame = nx.to_pandas_edgelist(graph)
    assert_frame_equal(on_network(named, network=frame, id="name").tidy(), expected)


def test_reordering_the_rows_changes_only_the_simulation():
    expected = on_network().tidy()
    found = on_network(PEOPLE.sample(frac=1, random_state=0), network=WORLD.graph).tidy()
    assert (abs(found["estimate"] - expected["estimate"]) < 5 * found["simulation_error"]).all()
    assert found["std_error"].to_numpy() == pytest.approx(expected["std_error"], rel=0.06)


@pytest.mark.parametrize("method", ["pseudo-likelihood", "coding"])
def test_coefficients_are_a_regression_on_the_neighbours_outcomes(method):
    from statsmodels.api import Logit

    w, (x, a, y) = WORLD.ties, PEOPLE[["x", "a", "y"]].to_numpy().T
    design = np.column_stack([np.ones(500), w.sum(axis=1), x, w @ x, a, w @ a, w @ y])
    used = np.full(500, method != "coding")
    for person in np.argsort(w.sum(axis=1), kind="stable") if method == "coding" else ():
        used[person] = not used[list(WORLD.graph[person])].any()
    expected = Logit(y[used], design[used]).fit(disp=0)
    found = on_network(method=method).coefficients()
    assert found["estimate"].to_numpy() == pytest.approx(expected.params, abs=1e-7)
    if method == "coding":
        assert found["std_error"].to_numpy() == pytest.approx(expected.bse, rel=1e-6)
    else:
        assert found["std_error"].iloc[-1] > 1.2 * expected.bse[-1]


@pytest.mark.parametrize("model", [{}, {"gaussian": True, "theta": 0.1}])
def test_the_sandwich_agrees_with_the_parametric_bootstrap(model):
    world = World(graph_of("regular", 800), **model)
    data = sample_of(world)
    sandwich = on_network(data, network=world.ties).tidy()
    bootstrap = on_network(data, network=world.ties, n_boot=400).tidy()
    assert sandwich["std_error"].to_numpy() == pytest.approx(bootstrap["std_error"], rel=0.15)
    truth = world.true_effects(np.random.default_rng(0), chains=20)
    assert (abs(sandwich["estimate"] - truth) < 3 * sandwich["std_error"]).all()


def test_a_gaussian_interval_leans_towards_the_limit_of_theta():
    world = World(graph_of("hubs", 800), gaussian=True, theta=0.06)
    row = on_network(sample_of(world, 1), network=world.ties).tidy().iloc[2]
    assert row["conf_high"] - row["estimate"] > 1.5 * (row["estimate"] - row["conf_low"]) > 0


def test_the_front_door_removes_the_bias_of_plain_adjustment():
    world = World(graph_of("random", 6000), base=-1.5, own=2, spill=0, theta=0.2, mediated=True)
    assert nx.number_of_isolates(world.graph)
    data, truth = sample_of(world), world.true_effects(np.random.default_rng(0), chains=10)
    front = on_network(data, network=world.graph, mediator="m").tidy()
    plain = on_network(data, network=world.graph).tidy()
    assert (abs(front["estimate"] - truth) < 3 * front["std_error"]).all()
    assert plain["conf_low"][0] > truth[0] + 0.1


def test_poor_mixing_is_refused():
    ties = sparse.block_diag([sparse.coo_array(1 - np.eye(12))] * 60, format="csr")
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(60) % 2, 12) ^ (rng.random(720) < 0.02)
    data = pd.DataFrame({"a": rng.integers(2, size=720), "y": y})
    with pytest.raises(ConvergenceError, match="mixes poorly at share=0"):
        on_network(data, network=ties, covariates=None, n_boot=0)


def test_an_event_that_no_two_neighbours_share_is_refused():
    data = PEOPLE.assign(y=PEOPLE.index % 50 == 0)
    with pytest.raises(NotEstimableError, match="no two neighbours"):
        on_network(data, network=nx.cycle_graph(500))


def test_a_gaussian_fit_with_no_mean_is_refused():
    graph = nx.disjoint_union(nx.cycle_graph(400), nx.star_graph(60))
    rng = np.random.default_rng(0)
    y = np.append(np.sin(np.arange(400) / 9) * 5, np.zeros(61)) + rng.normal(size=461) / 5
    data = pd.DataFrame({"a": rng.integers(2, size=461), "y": y})
    with pytest.raises(NotEstimableError, match="amplify each other without limit"):
        on_network(data, network=graph, covariates=None)


def test_no_dense_matrix_is_made():
    people, rng = 12_000, np.random.default_rng(0)
    ring = pd.DataFrame({"from": np.arange(people), "to": np.roll(np.arange(people), 1)})
    data = pd.DataFrame(rng.integers(2, size=(people, 3)), columns=["a", "x", "y"])
    on_network(n_boot=0)
    tracemalloc.start()
    for family in ("binomial", "gaussian"):
        on_network(data, network=ring, family=family, n_chains=2, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < people**2 / 3


@pytest.mark.parametrize(("analyse", "data"), [(in_groups, GROUPS), (on_network, PEOPLE)])
class TestBothDesigns:
    def test_labels_units_and_odd_names_change_nothing(self, analyse, data):
        messy = data.assign(
            a=np.where(data["a"], "Yes", "no "), y=np.where(data["y"], "dead", "alive"), same=1.0
        )
        messy["blood pressure"], messy["C"] = 1e9 + 1e6 * data["x"], -data["x"]
        before = messy.copy()
        found = analyse(messy, event="dead", covariates=["blood pressure", "same", "C"])
        for column in ("estimate", "conf_low"):
            assert found.tidy()[column].to_numpy() == pytest.approx(
                analyse().tidy()[column], abs=2e-3 if column == "conf_low" else 1e-5
            )
        assert_frame_equal(messy, before)

    def test_swapping_the_reference_mirrors_the_policy(self, analyse, data):
        found = analyse(share=0.3, reference_share=1, reference=1, interaction=False).tidy()[
            "estimate"
        ]
        expected = analyse(share=0.7, interaction=False).tidy()["estimate"]
        assert [-found[0], found[2]] == pytest.approx([expected[0], expected[2]], abs=4e-3)

    def test_a_level_with_no_events_is_fine(self, analyse, data):
        rare = data.index.isin(data.index[data["y"] == 0][20:24])
        table = analyse(data.assign(site=np.where(rare, "u", "v")), covariates=["x", "site"]).tidy()
        assert table["estimate"].to_numpy() == pytest.approx(analyse().tidy()["estimate"], abs=0.02)
        assert ((table["conf_high"] - table["conf_low"]).between(0.05, 0.4)).all()

    def test_the_seed_and_not_the_cores_decides_the_numbers(self, analyse, data):
        assert_frame_equal(analyse(n_jobs=2).tidy(), analyse(n_jobs=1).tidy())
        assert not analyse(seed=2).tidy().equals(analyse().tidy())

    def test_no_replicates_give_no_intervals(self, analyse, data):
        table = analyse(n_boot=0).tidy()
        assert table[["conf_low", "conf_high"]].isna().all(axis=None)
        assert table["estimate"].equals(analyse().tidy()["estimate"])

    def test_peer_covariates_choose_the_contacts_columns(self, analyse, data):
        assert "contacts' x" in list(analyse().coefficients()["term"])
        assert "contacts' x" not in list(analyse(peer_covariates=[]).coefficients()["term"])

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"share": 50}, "Did you mean 0.5"),
            ({"share": []}, "from 1 to 101"),
            ({"reference_share": np.nan}, "reference_share must be"),
            ({"treatment": "x", "covariates": "x"}, "both the treatment and a covariate"),
            ({"treatment": ["a", "x"]}, "one column"),
            ({"mediator": "y"}, "both the outcome and a mediator"),
            ({"outcome": "yy"}, "Did you mean 'y'"),
            ({"exposure": "shares"}, "Did you mean 'share'"),
            ({"interaction": "yes"}, "True or False"),
            ({"missing": "omit"}, "missing must be"),
            ({"group": None, "network": None}, "who can affect whom"),
            ({"group": "x", "network": WORLD.ties}, "cannot be used together"),
        ],
    )
    def test_bad_arguments_are_refused(self, analyse, data, options, message):
        with pytest.raises(InputError, match=message):
            analyse(**options)

    def test_data_that_cannot_answer_are_refused(self, analyse, data):
        with pytest.raises(InputError, match="must have two values"):
            analyse(data.assign(a=data.index % 3))
        with pytest.raises(NotEstimableError, match="nobody with a = 1 has the event"):
            analyse(data.assign(y=data["y"] * (1 - data["a"])))
        with pytest.raises(InputError, match=r"computed from the treatment.*Leave it out\.$"):
            analyse(data.assign(ax=data["a"] * data["x"]), covariates=["x", "ax"])
        with pytest.raises(InputError, match="'x' has 1"):
            analyse(data.assign(x=data["x"].mask(data.index == 3)))


@pytest.mark.parametrize(
    ("analyse", "options", "message"),
    [
        (on_network, {"bounds": 2}, "bounds need independent groups"),
        (on_network, {"family": "poisson"}, "auto-Gaussian"),
        (on_network, {"method": "code"}, "Did you mean 'coding'"),
        (on_network, {"n_chains": 1}, "n_chains must be"),
        (in_groups, {"method": "coding"}, "only for a network"),
        (in_groups, {"id": "x"}, "only for a network"),
        (in_groups, {"bounds": 2, "mediator": "x"}, "mediator= and bounds="),
        (in_groups, {"bounds": 0.5}, "bounds must be"),
        (in_groups, {"covariates": "group"}, "holds the groups"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(analyse, options, message):
    with pytest.raises(InputError, match=message):
        analyse(**options)


def test_nobody_is_dropped_from_a_network():
    with pytest.raises(InputError, match="nobody can be dropped"):
        on_network(PEOPLE.assign(y=PEOPLE["y"].mask(PEOPLE.index == 3)), missing="drop")


def test_a_missing_treatment_drops_its_whole_group():
    largest = GROUPS["group"].value_counts().idxmax()
    lacking = GROUPS.index == GROUPS.index[GROUPS["group"] == largest][0]
    found = in_groups(GROUPS.assign(a=GROUPS["a"].mask(lacking)), missing="drop")
    assert_frame_equal(found.tidy(), in_groups(GROUPS[GROUPS["group"] != largest]).tidy())
    assert found.n == len(GROUPS) - 5


def test_someone_without_an_outcome_still_counts_as_a_contact():
    data = worlds.dyads(500, np.random.default_rng(0))
    second = data.index % 2 == 1
    found = interference_effects(
        data.assign(y=data["y"].mask(second)), treatment="a", outcome="y", group="pair",
        share=1, missing="drop", n_boot=50,
    )  # fmt: skip
    cells = data[~second].groupby([data["a"][second].to_numpy(), "a"])["y"].mean()
    assert found.means()[["untreated", "treated"]].to_numpy().ravel() == pytest.approx(cells)


def test_groups_that_cannot_separate_the_effects_are_refused():
    with pytest.raises(NotEstimableError, match="Every group has one person"):
        in_groups(group=GROUPS.index)
    pairs = worlds.dyads(200, np.random.default_rng(0)).rename(columns={"pair": "group"})
    with pytest.raises(NotEstimableError, match="contacts always share a treatment"):
        in_groups(pairs.assign(a=pairs["group"] % 2), covariates=None)
    both = pairs.groupby("group")["a"].transform("min") == 1
    lone = pd.concat([pairs[~both], pd.DataFrame({"group": -1, "a": 1, "y": [0, 1]})])
    with pytest.raises(NotEstimableError, match="only one group has"):
        in_groups(lone, covariates=None)


def test_bounds_need_an_outcome_that_is_never_negative():
    level = GROUPS.assign(y=np.random.default_rng(0).gamma(2, 1 + 3 * GROUPS["y"]))
    assert "log-linear" in in_groups(level, bounds=2).models["y"]
    assert in_groups(level.assign(y=level["y"] - 5)).models["y"] == "linear"
    with pytest.raises(InputError, match="negative values"):
        in_groups(level.assign(y=level["y"] - 5), bounds=2)
    skewed = level.assign(x=level["y"] + GROUPS["x"], y=level["y"] ** 3)
    with pytest.raises(NotEstimableError, match="bounds would cross"):
        in_groups(skewed, bounds=2, family="gaussian")
