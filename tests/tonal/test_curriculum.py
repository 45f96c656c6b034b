import numpy as np
import pytest

from keenear.tonal.curriculum import Evidence, difficulties, plan_stages, quintiles, stage_at
from keenear.tonal.tone import ToneFeatures

THREE = [
    Evidence("zul", 9, 0.2, ToneFeatures(2, 10)),
    Evidence("zul", 1, 0.4, ToneFeatures(6, 5)),
    Evidence("zul", 3, 7.0, ToneFeatures(4, 0)),
]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("hybrid", [0.3 * 0.5, 0.7 * 0.25 + 0.3 * 0.75, 0.7 + 0.3 * 0.25]),
        ("wer", [0, 0.25, 1]),
        ("duration", [1, 0, 0.25]),
        ("none", [0, 0, 0]),
    ],
)
def test_difficulty(order, expected):
    np.testing.assert_allclose(difficulties(THREE, order), expected)


def test_the_papers_stages_keep_the_hardest_language():
    easy = [Evidence("tsn", 1, n / 100) for n in range(10)]
    hard = [Evidence("ven", 1, 0.9 - n / 100) for n in range(5)]
    stages = plan_stages(easy + hard, "wer", 2000)
    assert [stage.end_step for stage in stages] == [650, 1300, 2000]
    assert stages[0].members == (0, 1, 2, 3, 13, 14)
    assert [len(stage.members) for stage in stages] == [6, 12, 15]
    assert [stage_at(stages, step) for step in (0, 649, 650, 1299, 1300, 1999)] == [
        0,
        0,
        1,
        1,
        2,
        2,
    ]


def test_no_order_is_one_stage_of_everything():
    [stage] = plan_stages(THREE, "none", 10)
    assert (stage.end_step, stage.members) == (10, (0, 1, 2))


def test_ties_do_not_follow_the_manifests_order():
    ranks = quintiles([Evidence("zul", 1)] * 100, "wer")
    assert np.bincount(ranks).tolist() == [0, 20, 20, 20, 20, 20]
    assert set(ranks[:20]) == {1, 2, 3, 4, 5}
