"""Import time and peak memory of each reader, on generated files of a given size.

python benchmarks/readers.py                     # every reader at 10 MB
python benchmarks/readers.py 100 srt mediasum    # some readers at 100 MB

A format that holds one broadcast per file is timed on a table that lists many files. DOCX and XLSX are sized by their
text. Each import runs in a new process, and its start-up is not timed. Peak memory is read from Linux's /proc.
"""

import datetime as dt
import json
import random
import subprocess
import sys
import tempfile
import textwrap
from itertools import count
from pathlib import Path

import polars as pl

from mediastance.core.tables.writing import write_table

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support.importing import make_csv, make_docx, make_pdf, make_rtf

WORDS = "the police said that a ferry left harbour late on Monday because nobody had opened its northern gate".split()  # noqa: SIM905
SPEAKERS = "ODA QUILL, HOST", "REX TOLL, CAPTAIN"
IMPORT_SCRIPT = """
import sys, time
from pathlib import Path
from mediastance.core.storage.corpus import Corpus
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
started = time.process_time()
result = import_transcripts(Corpus(Path(sys.argv[1])), list(map(Path, sys.argv[2:])))
assert not result.rejected, result.rejected[0]
status = Path("/proc/self/status").read_text()
print(result.counts["new"], time.process_time() - started, status.partition("VmHWM:")[2].split()[0])
"""


def generate_broadcasts():
    """Yield the date and turns of broadcasts of about 25 KB, which fit an Excel cell."""
    rng = random.Random(0)
    for index in count():
        turns = [(SPEAKERS[turn % 2], " ".join(rng.choices(WORDS, k=40)).capitalize() + ".") for turn in range(100)]
        yield dt.date(2020, 1, 1) + dt.timedelta(index // 10), turns


def format_lines(turns):
    return [f"{speaker}: {text}" for speaker, text in turns]


def format_cues(turns):
    return [line for _, text in turns for line in textwrap.wrap(f">> {text}", 32)]


def format_srt(date, turns):
    cues = enumerate(format_cues(turns), 1)
    return "".join(f"{number}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n" for number, line in cues)


def format_vtt(date, turns):
    return "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n<c>{line}</c>\n\n" for line in format_cues(turns))


def format_whisper(date, turns):
    return json.dumps({"transcription": [{"offsets": {"from": 0}, "text": f" {line}"} for line in format_cues(turns)]})


def format_newsscape(date, turns):
    time = f"{date:%Y%m%d}200000"
    lines = (f"{time}.000|{time}.000|CCO|{line}\n" for line in format_cues(turns))
    return f"TOP|{time}|{date}_2000_US_CNN_Newsroom\n{''.join(lines)}"


def format_html(date, turns):
    return f"<html><body><nav>Home</nav><p>{'</p><p>'.join(format_lines(turns))}</p></body></html>"


def format_lexis(date, turns):
    body = "\n\n".join(map(textwrap.fill, format_lines(turns)))
    return f"1 of 1 DOCUMENTS\n\nCNN\n\n{date:%B %d, %Y}\n\nLENGTH: 4000 words\n\n{body}\n\nLOAD-DATE: June 1, 2021\n\n"


def format_nexis(date, turns):
    header = ["Headline", "CNN", f"{date:%B %d, %Y}", "Length: 4000 words", "Body"]
    return "\n".join([*header, *format_lines(turns), "End of Document", ""])


def format_factiva(date, turns):
    body = "".join(f'<p class="articleParagraph">{line}</p>' for line in format_lines(turns))
    fields = {"PD": f"{date:%d %B %Y}", "SN": "CNN", "TD": body}
    rows = "".join(f'<tr><td class="index"><b>{code}</b></td><td>{value}</td></tr>' for code, value in fields.items())
    return f'<div class="article enArticle"><table>{rows}</table></div>'


def format_mediasum(date, turns):
    speakers, utterances = zip(*turns, strict=True)
    return json.dumps({"id": "CNN-1", "date": str(date), "utt": utterances, "speaker": speakers})


def format_record(date, turns):
    return json.dumps({"network": "cnn", "date": str(date), "text": "\n".join(format_lines(turns))}) + "\n"


def format_turn_rows(date, turns):
    episode = hash(turns[0])
    return make_csv("", *(["cnn", date, episode, *turn] for turn in turns)).partition("\n")[2]


def format_snippet_rows(date, turns):
    identifier = f"CNNW_{date:%Y%m%d}_200000_Show_{abs(hash(turns[0]))}"
    return make_csv("", *([identifier, text] for _, text in turns)).partition("\n")[2]


def join_pdf(parts):
    lines = [wrapped for line in "".join(parts).split("\n") for wrapped in textwrap.wrap(line, 110)]
    return make_pdf([lines[start : start + 55] for start in range(0, len(lines), 55)])


# For each reader: the file's suffix, the function that formats a broadcast, and the one that joins them into a file.
READERS = {
    "csv": (".csv", format_record, None),
    "parquet": (".parquet", format_record, None),
    "xlsx": (".xlsx", format_record, None),
    "jsonl": (".jsonl", format_record, "".join),
    "turns": (".csv", format_turn_rows, lambda parts: "network,date,episode,speaker,text\n" + "".join(parts)),
    "gdelt": (".csv", format_snippet_rows, lambda parts: "IAShowID,Snippet\n" + "".join(parts)),
    "mediasum": (".json", format_mediasum, lambda parts: f"[{','.join(parts)}]"),
    "lexis": (".txt", format_lexis, "".join),
    "nexis-docx": (".docx", format_nexis, lambda parts: make_docx("".join(parts).split("\n"))),
    "nexis-rtf": (".rtf", format_nexis, lambda parts: make_rtf("".join(parts).split("\n"))),
    "nexis-pdf": (".pdf", format_nexis, join_pdf),
    "factiva": (".html", format_factiva, lambda parts: f"<html>{''.join(parts)}</html>"),
    "newsscape": (".txt", format_newsscape, "".join),
}
SINGLE_BROADCAST_READERS = {
    "srt": (".srt", format_srt),
    "vtt": (".vtt", format_vtt),
    "whisper": (".json", format_whisper),
    "html": (".html", format_html),
}
# Larger inputs are split into files of this size, as the limits on one file require.
MAX_FILE_BYTES = 50_000_000


def generate_parts(format_broadcast, size):
    for date, turns in generate_broadcasts():
        if size <= 0:
            return
        part = format_broadcast(date, turns)
        size -= len(part)
        yield date, part


def write_input(name, size, directory):
    """Return the paths to import."""
    if name in SINGLE_BROADCAST_READERS:
        suffix, format_broadcast = SINGLE_BROADCAST_READERS[name]
        rows = []
        for index, (date, part) in enumerate(generate_parts(format_broadcast, size)):
            (directory / f"{index}{suffix}").write_text(part)
            rows.append(["cnn", date, f"{index}{suffix}"])
        (directory / "index.csv").write_text(make_csv("network,date,path", *rows))
        return [directory / "index.csv"]
    suffix, format_broadcast, join_parts = READERS[name]
    parts = [part for _, part in generate_parts(format_broadcast, size)]
    file_count = -(-size // MAX_FILE_BYTES)
    paths = [directory / f"{index}{suffix}" for index in range(file_count)]
    for index, path in enumerate(paths):
        if join_parts is None:
            write_table(pl.DataFrame(map(json.loads, parts[index::file_count])), path)
        else:
            content = join_parts(parts[index::file_count])
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return paths


def main(megabytes="10", *names):
    print(f"{'reader':12} {'transcripts':>11} {'CPU s':>7} {'MB/s':>6} {'peak GB':>8}")
    for name in names or [*READERS, *SINGLE_BROADCAST_READERS]:
        with tempfile.TemporaryDirectory() as directory:
            paths = write_input(name, int(float(megabytes) * 1e6), Path(directory))
            command = [sys.executable, "-c", IMPORT_SCRIPT, Path(directory) / "corpus", *paths]
            output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        transcript_count, seconds, peak_kilobytes = map(float, output.split())
        rate, peak = float(megabytes) / seconds, peak_kilobytes / 1e6
        print(f"{name:12} {transcript_count:11,.0f} {seconds:7.2f} {rate:6.1f} {peak:8.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
