import pickle

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from benchmarks import interference_worlds as worlds
from boundfit.api.interference import interference_effects
from boundfit.core.errors import InputError

GROUPS = worlds.households(200, [2, 3, 5], np.random.default_rng(0))
WORLD = worlds.World(worlds.graph_of("regular", 300))
DESIGNS = {
    "groups": {"data": GROUPS, "group": "group", "bounds": 1.5, "n_boot": 200},
    "network": {"data": next(WORLD.samples(1, np.random.default_rng(0))), "network": WORLD.ties},
}


def fit(design, **options):
    return interference_effects(
        **DESIGNS[design] | {"treatment": "a", "outcome": "y", "seed": 0} | options
    )


@pytest.mark.parametrize("design", DESIGNS)
def test_the_table_is_ordered_along_the_number_line(design):
    table = fit(design, share=[0.25, 0, 1]).tidy()
    assert list(table.columns[:4]) == ["method", "term", "share", "reference_share"]
    assert list(table["term"][:3]) == ["direct", "spillover", "overall"]
    numbers = table[["conf_low", "lower", "estimate", "upper", "conf_high"]]
    assert (np.diff(numbers) >= 0).all()
    assert not numbers[(table["share"] == 0) & (table["term"] != "direct")].any(axis=None)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_pickled_result_gives_what_a_new_call_would(design):
    found = pickle.loads(pickle.dumps(fit(design))).at(0.8, reference_share=0.3)
    assert_frame_equal(found.tidy(), fit(design, share=0.8, reference_share=0.3).tidy())
    before, after = found.means().to_dict("records")
    expected = [
        after["treated"] - after["untreated"],
        after["untreated"] - before["untreated"],
        after["everyone"] - before["everyone"],
    ]
    assert list(found.tidy()["estimate"][:3]) == pytest.approx(expected)


def test_sensitivity_equals_new_calls_and_collapses_at_one():
    table = fit("groups", bounds=None).sensitivity([1, 1.5]).set_index("gamma")
    assert_frame_equal(table.loc[1.5].reset_index(drop=True), fit("groups").tidy())
    for column in ("lower", "upper", "conf_low"):
        values = table.loc[1, column].to_numpy().reshape(3, 3)
        assert values == pytest.approx(np.tile(values[0], (3, 1)), abs=1e-5)
    with pytest.raises(InputError, match="Bounds need group="):
        fit("network").sensitivity([2])
