import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from boundfit import BoundfitWarning
from boundfit.rbridge.dispatch import _own_warnings


@pytest.mark.parametrize("ours_first", [True, False])
def test_a_call_that_overlaps_another_threads_leaves_the_filters_alone(ours_first):
    before = list(warnings.filters)
    calls = [_own_warnings(), warnings.catch_warnings(action="ignore")]
    calls = calls if ours_first else calls[::-1]
    for call in calls:
        call.__enter__()
    for call in calls:
        call.__exit__(None, None, None)
    assert warnings.filters == before


def test_a_call_collects_its_own_warnings_and_no_other_threads():
    with pytest.warns(BoundfitWarning, match="theirs"), _own_warnings() as caught:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(warnings.warn, "theirs", BoundfitWarning).result()
        for _ in range(2):
            warnings.warn("ours", BoundfitWarning, stacklevel=1)
    assert caught == ["ours", "ours"]
