"""Split one turn's text into sentences."""

import re
from itertools import accumulate, pairwise

import sentencex

from mediastance.tasks.cleaning.characters import repair_spacing
from mediastance.tasks.cleaning.clauses import split_clauses

MAX_SENTENCE_CHARS = 1200
MAX_UNTERMINATED_CHARS = 600

# Paragraphs that were glued with no space, as in `it.Thank you`, but not `U.S.A.` or `Amazon.com`.
GLUED = re.compile(
    r"""[.?!](?:(?<![\s."][A-Z]\.)(?<!^[A-Z]\.)["']{0,3}(?=[A-Z])(?!COM\b|ORG\b|GOV\b|D\b)|["']{0,3}(?=[A-Z][a-z']))"""
)
AFTER_STOP = re.compile(r'[.?!](?<!\.[a-z]\.)"? "?[a-z]')
# Blanked in the splitter's copy. It keeps quotations whole, so that one unclosed mark would join pages of speech,
# and it cuts after "Ms.", before a time zone and in `"Why?" he asked`.
# Opening with one set of characters lets the search skip ahead, which makes it four times as fast.
MISLEADING = re.compile(
    r"""["()'?!.](?:(?<=["()])|(?<=')(?:(?!\w)|(?<!\w'))|(?<=[?!])(?=" [a-z])"""
    r"|(?<=\b[Mm]s\.)|(?<=[ap]\.m\.)(?= (?:E[DS]?T|Eastern|Central|Pacific)\b))"
)
# It also takes these words for abbreviations, such as Maine's and Oklahoma's, so its copy has another mark after them.
NO_ABBREVIATION = re.compile(
    r"\.(?:(?<=\b(?:[Mm]e|[Nn]o|OK|ID).)|(?<=\b(?:[Mm]ay|ill|art|arc|con|fed|Ida).)|(?<=\bmiss.))(?= +[A-Z])"
)
OPENING = re.compile(r"(?:^|[a-z]{3}[.?!] )([A-Za-z])")
LETTER = re.compile(r"[^\W\d_]")


def split_sentences(text: str) -> list[str]:
    text = repair_spacing(_separate_paragraphs(text))
    masked = NO_ABBREVIATION.sub("!", MISLEADING.sub(" ", text))
    boundaries = [0]
    for end in accumulate(map(len, sentencex.segment("en", masked)[:-1])):
        # A blanked opening mark belongs to the next sentence.
        space = text.rfind(" ", boundaries[-1], end)
        boundaries.append(end if space < 0 or text[space:end].strip(" \"'(") else space)
    pieces = (text[start:end].strip() for start, end in pairwise([*boundaries, len(text)]))
    if len(text) > MAX_UNTERMINATED_CHARS:
        pieces = (part for piece in list(pieces) for part in _split_if_unpunctuated(piece))
    return [piece for piece in pieces if LETTER.search(piece)]


def _split_if_unpunctuated(sentence: str) -> list[str]:
    is_terminated = sentence.endswith((".", "?", "!", '"', "'", "-", ":"))
    max_chars = MAX_SENTENCE_CHARS if is_terminated else MAX_UNTERMINATED_CHARS
    return list(split_clauses(sentence)) if len(sentence) > max_chars else [sentence]


def is_lower_case(text: str) -> bool:
    """Return whether the sentences of `text` start in lower case, as in some archives of articles."""
    openings = OPENING.findall(text, 0, 5000)
    return sum(map(str.islower, openings)) > 3 * sum(map(str.isupper, openings))


def split_lower_case(text: str) -> list[str]:
    # The splitter does not split before a lower-case letter.
    capitalised = AFTER_STOP.sub(lambda stop: stop[0].upper(), text)
    return [sentence.lower() for sentence in split_sentences(capitalised)]


def _separate_paragraphs(text: str) -> str:
    closers = set()

    def insert_space(glued: re.Match[str]) -> str:
        stop, quotes = glued[0][0], glued[0][1:]
        if len(quotes) == 1:
            # A lone mark closes the sentence before it if the last mark opened a quotation.
            previous_quote = text.rfind('"', max(0, glued.start() - 1000), glued.start())
            if previous_quote >= 0 and previous_quote not in closers and text[previous_quote + 1].isalnum():
                closers.add(glued.end() - 1)
                return f"{stop}{quotes} "
        return f"{stop}{quotes[:-1]} {quotes[-1:]}"

    return GLUED.sub(insert_space, text)
