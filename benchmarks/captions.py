"""The same broadcasts as captions and as official text, scored by the model of `real_run.py 1976`.

python benchmarks/captions.py
"""

import datetime as dt
import tempfile

import polars as pl
from common import OUT, unpack_archive

from mediastance.core.records import Transcript
from mediastance.core.tables.files import read_text
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus, count_dropped
from mediastance.tasks.estimation.intervals import estimate_entailment_shares
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.scoring.resolve import require_scorer
from mediastance.tasks.scoring.score import make_pairs, score_pairs
from mediastance.tasks.slicing.selection import slice_corpus


def main():
    trained = Workspace.open(OUT / "real-1976")
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace.create(directory)
        import_transcripts(workspace.corpus, [unpack_archive("transcripts") / "index.csv"])
        workspace.corpus.add(
            Transcript(
                network="msnbc", source="captions", date=dt.date.fromisoformat(path.name[:10]), text=read_text(path)
            )
            for path in unpack_archive("captions").iterdir()
        )
        clean_corpus(workspace.corpus)
        print(
            {
                reason: count
                for reason, count in count_dropped(workspace.corpus).items()
                if reason.startswith("sentence")
            }
        )
        selection = slice_corpus(workspace)
    shows = selection.transcripts.filter(network="msnbc").filter(
        pl.col("source").n_unique().over("date") == 2, pl.len().over("date") == 2
    )
    mentions = selection.keyword_sentences.join(shows, on="transcript", how="semi")
    scored = score_pairs(make_pairs(mentions, trained.study.claims[:1]), require_scorer(trained), trained.scores)
    print(shows.group_by("source").agg(shows=pl.len(), all_sentences=pl.col("sentences").sum()))
    print(estimate_entailment_shares(scored, ["source"]).drop("effective"))
    daily = mentions.group_by("date", "source").len().pivot("source", index="date").fill_null(0)
    print("correlation of the daily counts:", round(daily.select(pl.corr("official", "captions")).item(), 3))


if __name__ == "__main__":
    main()
