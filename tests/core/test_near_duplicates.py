import pytest

from mediastance.core.near_duplicates import NearDuplicateIndex, flag_near_duplicates

SENTENCE = "The council voted to close the harbour bridge for repairs."


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (SENTENCE.upper(), True),
        (SENTENCE.replace("harbour", "harbor"), True),
        (f"After a debate that lasted the whole of Tuesday night, {SENTENCE}", True),
        ("The council voted.", False),
        ("The library opens next week, two years later than planned.", False),
    ],
)
def test_batch_and_incremental_matching_agree_in_both_directions(other, expected):
    for first, second in (SENTENCE, other), (other, SENTENCE):
        assert flag_near_duplicates([second], [first]).tolist() == [expected]
        index = NearDuplicateIndex()
        assert index.add_if_distinct(first)
        assert index.add_if_distinct(second) != expected
