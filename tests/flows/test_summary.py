import datetime as dt
from types import SimpleNamespace

import polars as pl

from mediastance.flows.summary import build_summary


def test_plain_thin_and_partly_audited_cells_are_marked_and_contrasts_follow():
    common = {"source": pl.lit("official"), "hypothesis": pl.lit("Claim")}
    ratios = pl.DataFrame(
        [
            ("cnn", "before", 0.2, 0.1, 0.3, "corrected", None, ""),
            ("cnn", "after", 0.4, 0.3, 0.5, "corrected", dt.date(2020, 6, 1), ""),
            ("fox", "before", 0.5, 0.4, 0.6, "plain", None, "2 transcripts"),
            ("fox", "after", None, None, None, "plain", None, "no transcript"),
        ],
        ["network", "period", "entailment_ratio", "low", "high", "estimator", "audited_through", "thin"],
        orient="row",
    )
    contrasts = pl.DataFrame(
        [("shift", "difference in differences", "entailment", 0.1, -0.05, 0.25, "mixed")],
        ["contrast", "kind", "outcome", "estimate", "low", "high", "estimator"],
        orient="row",
    )
    result = SimpleNamespace(
        ratios=ratios.with_columns(**common),
        contrasts=contrasts.with_columns(**common),
        study=SimpleNamespace(contrasts=["shift"]),
    )
    ratio_table, contrast_table, *footnotes = build_summary(result)
    assert "corrected entailment ratio" in ratio_table.title
    assert ratio_table.rows.rows() == [
        ("before", "0.200 (0.100–0.300)", "0.500 (0.400–0.600)†*"),
        ("after", "0.400 (0.300–0.500) to 2020-06-01", None),
    ]
    assert contrast_table.rows.rows() == [("shift", "entailment", "+0.100 (-0.050 to +0.250)", "mixed")]
    assert [footnote[0] for footnote in footnotes] == ["*", "†"]
