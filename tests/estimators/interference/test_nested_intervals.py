import numpy as np

from benchmarks import interference_worlds as worlds
from boundfit import interference_effects


def test_no_interval_excludes_what_the_unconfounded_one_holds():
    groups = worlds.households(200, [2, 3, 5], np.random.default_rng(0))
    fit = interference_effects(
        groups, treatment="a", outcome="y", group="group", n_boot=200, seed=0
    )
    table = fit.sensitivity([1.001, 1.01, 1.03])
    plain = table[table["method"] == "unconfounded"]
    both = table.merge(plain, on=["gamma", "term", "share"], suffixes=("", "_plain"))
    assert "sharp" in set(both["method"])
    assert (both["conf_low"] <= both["conf_low_plain"]).all()
    assert (both["conf_high"] >= both["conf_high_plain"]).all()
