from dataclasses import replace

import polars as pl

from mediastance.tasks.separability.masking import find_identifying_names, mask_text
from mediastance.tasks.separability.measure import load_separability, measure_separability
from mediastance.tasks.separability.splitting import split_balanced
from tests.support.workspaces import clean_and_slice, edit_study, populate_workspace


def test_two_transcribers_versions_become_one():
    rows = pl.DataFrame(
        {
            "text": [
                'Okay, Ann -- the U.S. police, the police\'s 5%: "no".',
                "OK the US Police the the police's five percent; no, CNN",
            ],
            "network": ["fox", "cnn"],
            "speaker": ["ANN LEE", ""],
        }
    )
    assert (
        rows.select(mask_text(find_identifying_names(rows)))["text"].to_list()
        == ["ok the us police the polices 0 no"] * 2
    )


def test_the_split_is_balanced_and_shares_no_day_or_sentence(study):
    rows = clean_and_slice(populate_workspace(study, labels=0, days=7)).in_periods.filter(pl.col("network") != "msnbc")
    train, test = split_balanced(pl.concat([rows, rows.filter(network="cnn")]), ["cnn"], 100, seed=0)
    assert not set(train["date"]) & set(test["date"])
    assert pl.concat([train, test])["masked_text"].is_unique().all()
    for part in train, test:
        assert 20 < len(part) <= 150
        assert part.group_by("period").agg(share=(pl.col("network") == "cnn").mean())["share"].unique().to_list() == [
            0.5
        ]


def test_a_planted_difference_is_learnt_and_is_absent_from_both_controls(study, tiny_model):
    study = edit_study(
        populate_workspace(study, labels=0, days=7), "[selection]", '[selection]\nnetworks = ["cnn", "fox"]'
    )
    study = edit_study(study, "[separability]", f'[separability]\nencoder = "{tiny_model}"\nepochs = 8')
    # The sample assigns its sentences to networks at random, so these words are the only difference.
    selection = clean_and_slice(study)
    prefix = pl.col("network").replace_strict({"cnn": "Bright summer morning, ", "fox": "Dark winter night, "})
    selection = replace(
        selection, keyword_sentences=selection.keyword_sentences.with_columns(text=prefix + pl.col("text"))
    )

    result = measure_separability(study, selection)
    keyword, control = result.trials
    [shuffled] = measure_separability(study, selection, shuffled=True).trials
    assert (keyword.sentence_kind, control.sentence_kind) == ("keyword", "random")
    assert keyword.accuracy > 0.85 and keyword.low > 0.7
    assert control.low < 0.5 < control.high and shuffled.low < 0.5 < shuffled.high
    assert {network for network, _, _ in keyword.examples} == {"cnn", "fox"}

    assert load_separability(study, selection) == result
    assert load_separability(study, clean_and_slice(study)) is None
