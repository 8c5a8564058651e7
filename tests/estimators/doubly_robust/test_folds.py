import numpy as np
import pytest

from boundfit import InputError, NotEstimableError
from boundfit.data.roles import Request
from boundfit.data.study import read_study
from boundfit.estimators.doubly_robust.folds import Order, make_splits
from tests.estimators.doubly_robust.helpers import cohort, fit


def splits_of(data, covariates, repeats=3, **options):
    study = read_study(data, Request(treatment="a", outcome="y", covariates=covariates, **options))
    return study, make_splits(study, None, repeats, Order.as_given(study), np.random.default_rng(0))


def test_each_fold_gets_its_share_of_each_arm():
    study, splits = splits_of(cohort(), ["x"])
    for split in splits:
        for level in (0, 1):
            assert np.ptp(np.bincount(split.fold[study.arm == level])) <= 1
    assert (splits[0].fold != splits[1].fold).mean() > 0.7


def test_every_person_of_a_merged_row_is_in_exactly_one_fold():
    study, splits = splits_of(cohort(400), ["z", "site"])
    frequency = study.rows.sampling.frequency
    assert frequency.min() <= 20 < frequency.max()
    for split in splits:
        assert np.array_equal(np.bincount(split.row, split.people), frequency)
        assert (np.bincount(split.row)[frequency > 6] > 1).all()


def test_clusters_stay_whole_and_treated_ones_are_spread():
    d = cohort().assign(clinic=lambda d: d.index % 30, a=lambda d: d.clinic < 5)
    study, splits = splits_of(d, ["x"], cluster="clinic")
    for split in splits:
        assert len(set(zip(study.rows.sampling.cluster, split.fold, strict=True))) == 30
        assert len(set(split.fold[study.arm == 1])) == 5


def test_only_small_data_is_split_again_by_default():
    assert [len(splits_of(cohort(n), ["x"], None)[1]) for n in (300, 1000, 5000)] == [5, 3, 1]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"folds": 1}, InputError, "from 2 to 100"),
        ({"folds": 2.5}, InputError, "whole number"),
        ({"repeats": 0}, InputError, "repeats must be"),
        ({"folds": "fold", "repeats": 2}, InputError, "fixes them"),
        ({"folds": "x"}, InputError, "from 2 to 100 values"),
        ({"folds": "a"}, NotEstimableError, "a = 0 and a known outcome is in one fold"),
        ({"folds": "fold", "cluster": "site"}, InputError, "divides a cluster of 'site'"),
        ({"folds": 5, "cluster": "site"}, InputError, "more than the 3 clusters"),
    ],
)
def test_unusable_folds_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        fit(cohort(), **options)
