import math

from mediastance.tasks.sampling.allocation import SAFETY_FACTOR, Allocation, Stratum, can_reach_precision


def test_a_precision_takes_the_textbook_sample_size():
    strata = {"large": Stratum(10_000, 25), "small": Stratum(30, 25), "clustered": Stratum(99, 0, 12, 0.1, 0.01)}
    assert [can_reach_precision(strata, {key: 1}, 0.05) for key in strata] == [True, True, False]
    allocation = Allocation.from_top_ups(strata)
    for key in "large", "small":
        allocation.reach_precision({key: 1}, 0.05)
        expected = math.ceil(1 / (SAFETY_FACTOR * (0.05 / 1.96) ** 2 / 0.16 + 1 / strata[key].population))
        assert 25 + allocation.counts[key] == expected
    assert allocation.counts["clustered"] == 12


def test_labels_are_proportional_to_coefficient_times_standard_deviation():
    strata = {key: Stratum(10**6, 10, 0, variance) for key, variance in zip("abc", [0.16, 0.16, 0.04], strict=True)}
    allocation = Allocation.from_top_ups(strata)
    allocation.reduce_variance({"a": 1, "b": -0.5, "c": -0.5}, limit=670)
    assert allocation.counts == {"a": 390, "b": 190, "c": 90}


def test_top_ups_share_a_limit_evenly():
    strata = {key: Stratum(100, 0, top_up) for key, top_up in zip("abc", [12, 12, 2], strict=True)}
    assert Allocation.from_top_ups(strata, 12).counts == {"a": 5, "b": 5, "c": 2}
