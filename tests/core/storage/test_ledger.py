import pytest

from mediastance.core.errors import UserError
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.ledger import Ledger
from tests.support.crawling import CNN, make_june_date


def test_a_failure_does_not_overwrite_a_day_that_another_process_completed(tmp_path):
    ledger, day = Ledger(Corpus(tmp_path)), make_june_date(1)
    assert ledger.read_days().columns == ["source", "network", "date", "state", "reason"]
    ledger.record_days(CNN, [(day, "complete", "")], make_june_date(9))
    ledger.record_days(CNN, [(day, "failed", "HTTP 500")], make_june_date(9))
    assert ledger.read_days().rows() == [("official", "cnn", day, "complete", "")]


def test_a_truncated_file_is_reported_with_its_path_and_remedy(tmp_path):
    ledger = Ledger(Corpus(tmp_path))
    ledger.record_days(CNN, [(make_june_date(1), "failed", "HTTP 500")], make_june_date(9))
    (path,) = tmp_path.rglob("*.parquet")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(UserError, match=r"cnn\.parquet is damaged; restore it"):
        ledger.read_days()
