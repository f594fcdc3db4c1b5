import hashlib

import polars as pl

from mediastance.core.shuffling import hash_rows, shuffle_rows

ROWS = pl.DataFrame({"text": list("abcdefgh"), "position": range(8)})
KEY = ["text", "position"]


def test_row_hash_is_sha256_of_the_seed_and_key():
    assert hash_rows(ROWS, KEY, seed=7)[0] == int(hashlib.sha256(b"7\x1fa\x1f0").hexdigest()[:12], 16) / 2**48


def test_order_depends_on_the_seed_and_not_on_the_input_order():
    assert shuffle_rows(ROWS, KEY).equals(shuffle_rows(ROWS.reverse(), KEY))
    assert not shuffle_rows(ROWS, KEY).equals(shuffle_rows(ROWS, KEY, seed=1))
    assert shuffle_rows(ROWS.clear(), KEY).is_empty()
