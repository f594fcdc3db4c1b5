"""How often each network uses the keywords, and their other forms. The choice of word is itself partisan."""

import re

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.characters import normalise_characters
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.slicing.selection import has_keyword, iter_selected_sentences

PREFIX = "(?:anti|non|un|im|em|il|re|de|pro)"
SUFFIX = "(?:at(?:ions?|ed?|es|ing)|ants?|ions?|ing|ers?|ed|ies|es|is[mt]s?|[ey])"
ENDING = re.compile(rf"(?<=\w{{4}}){SUFFIX}$|(?<=\w\w[^s])s$")
MAX_FORMS = 30


def count_keyword_forms(workspace: Workspace, words: list[str]) -> pl.DataFrame:
    """Sentences in the study's periods that hold each form, with a column for each network. Keywords come first."""
    words = list(
        dict.fromkeys(normalise_characters(word).lower() for word in words or workspace.study.keywords if word.strip())
    )
    if not words:
        raise UserError("Name a word, or none to see the study's keywords")
    clean_corpus(workspace.corpus)
    related = rf"(?i)\b(?:{'|'.join(map(_build_family_pattern, words))})"
    counts = []
    for sentences in iter_selected_sentences(workspace):
        matches = sentences.filter(pl.col("text").str.contains(related) | has_keyword(words))
        forms = pl.col("text").str.extract_all(related).list.eval(pl.element().str.to_lowercase())
        listed = pl.concat_list(pl.when(has_keyword([word])).then(pl.lit(word)) for word in words)
        word_rows = (
            matches.select(word=forms.list.set_difference(words).list.set_union(listed)).explode("word").drop_nulls()
        )
        rows = [*word_rows["word"].value_counts().rows(), *((word, 0) for word in words)]
        rows += [("(any keyword)", len(matches.filter(has_keyword(words)))), ("(all sentences)", len(sentences))]
        counts += [(sentences["source"][0], sentences["network"][0], *row) for row in rows]
    if not counts:
        raise UserError("No transcript falls in the study's periods; import some, or edit the periods in study.toml")
    totals = pl.DataFrame(counts, ["source", "network", "word", "count"], orient="row").sort("network")
    table = totals.pivot("network", index=["source", "word"], values="count", aggregate_function="sum").fill_null(0)
    leading_words = [*words, "(any keyword)", "(all sentences)"]
    word_rank = pl.col("word").replace_strict(
        {word: index for index, word in enumerate(leading_words)}, default=len(leading_words)
    )
    ordered = table.sort(
        "source", word_rank, pl.sum_horizontal(pl.selectors.integer()), "word", descending=[True, False] * 2
    )
    return ordered.filter(pl.int_range(pl.len()).over("source") < len(leading_words) + MAX_FORMS)


def _build_family_pattern(word: str) -> str:
    """A pattern for words of the same root: "immigration" finds "migrants", and "migrants" finds "immigrate"."""
    root = re.sub(r"^(?:im|em|anti-?|non-?)(?=\w{4})", "", ENDING.sub("", word))
    return rf"{PREFIX}?{pl.escape_regex(root)}\w*"
