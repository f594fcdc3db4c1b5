"""Canonical show names, whatever the spelling in a page, a title, a table or a caption archive."""

import re
from functools import cache, lru_cache

# CNN reuses a code when it renames a show, so these names stand for the code's whole run.
CNN_CODES = {
    "acd": "Anderson Cooper 360",
    "ampr": "Amanpour",
    "ath": "At This Hour",
    "bbn": "The Brief",
    "cg": "The Lead",
    "cnc": "CNN News Central",
    "cnnt": "CNN Tonight",
    "cnr": "CNN Newsroom",
    "cpt": "Cuomo Prime Time",
    "crn": "CNN Right Now",
    "ctw": "Connect the World",
    "ebo": "Erin Burnett OutFront",
    "es": "Early Start",
    "fmjc": "First Move",
    "fzgps": "Fareed Zakaria GPS",
    "ip": "Inside Politics",
    "nday": "New Day",
    "qmb": "Quest Means Business",
    "se": "CNN Live Event/Special",
    "sitroom": "The Situation Room",
    "sn": "CNN 10",
    "wrn": "Hala Gorani Tonight",
}
# A title matches a show if it starts with the show's name, or with this pattern of alternative spellings.
SHOWS: dict[str, dict[str, str]] = {
    "cnn": dict.fromkeys(CNN_CODES.values(), "")
    | {
        "Anderson Cooper 360": "ac ?360",
        "CNN 10": "cnn10|cnn student news",
        "CNN Newsroom": "newsroom",
        "CNN Tonight": "don lemon tonight",
        "Erin Burnett OutFront": "outfront|erin burnett out front",
    },
    "fox": {
        "Fox News Sunday": "",
        "Gutfeld!": "gutfled",
        "Hannity": "",
        "Justice with Judge Jeanine": "justice",
        "Life, Liberty & Levin": "life liberty",
        "MediaBuzz": "media buzz",
        "Special Report": "",
        "Sunday Morning Futures": "",
        "The Five": "",
        "The Greg Gutfeld Show": "",
        "The Ingraham Angle": "",
        "The Story": "",
        "Tucker Carlson Tonight": "",
        "Watters' World": "",
        "Your World": "",
    },
    "msnbc": {
        "Alex Wagner Tonight": "",
        "All In": "",
        "For the Record": "",
        "Hardball": r"har[a-z ]{4,6} w\w* chris matthews",
        "Melissa Harris-Perry": "",
        "MSNBC Live": "",
        "MTP Daily": "",
        "PoliticsNation": "politics nations?",
        "The 11th Hour": "11th",
        "The Beat": r"beast w\w* ari",
        "The Last Word": "lasts word|last with",
        "The Rachel Maddow Show": "rachel mad+ow|maddow$",
        "The ReidOut": "reid out",
    },
}
# Transcript vendors put the network before the show's name: "CNN THE SITUATION ROOM", "Fox Hannity".
NETWORK_PREFIX = re.compile(r"^(?:cnn|fox(?: news)?(?: channel)?|msnbc)(?: ?s)? (?:the )?")
ACRONYMS = {"abc", "bbc", "cbs", "cnbc", "cnn", "gps", "ms", "msnbc", "nbc", "npr", "pbs", "tv"}
MINOR_WORDS = {"a", "and", "at", "for", "in", "of", "on", "the", "to", "with"}


def find_known_show(network: str, title: str) -> str | None:
    """Return the name in `SHOWS` that `title` starts with."""
    words = _simplify_title(title)
    for spelling in words, NETWORK_PREFIX.sub("", words):
        for name, pattern in _compile_patterns(network).items():
            if pattern.match(spelling):
                return name
    return None


@lru_cache(maxsize=4096)
def normalise_show_name(network: str, title: str) -> str:
    """Return the show's name in `SHOWS`, or else `title` in title case."""
    if known := find_known_show(network, title):
        return known
    words = title.lower().replace("_", " ").strip(" ,.:;").split()
    return " ".join(
        word.upper() if word in ACRONYMS else word if index and word in MINOR_WORDS else word.capitalize()
        for index, word in enumerate(words)
    )


def make_show_key(network: str, title: str) -> str:
    """Return a key that is equal for two spellings of one show."""
    return _simplify_title(normalise_show_name(network, title))


def _simplify_title(title: str) -> str:
    return re.sub(r"[\W_]+", " ", title.casefold().replace("&", " and ")).strip().removeprefix("the ")


@cache
def _compile_patterns(network: str) -> dict[str, re.Pattern[str]]:
    return {
        name: re.compile(rf"(?:{_simplify_title(name)}|{spellings or '(?!)'})\b")
        for name, spellings in SHOWS.get(network, {}).items()
    }
