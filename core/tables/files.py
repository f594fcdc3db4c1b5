"""A user's file as bytes or text. Gzip is decompressed on the fly, and no read is unbounded."""

import codecs
import gzip
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, cast

from bs4 import UnicodeDammit

from mediastance.core.errors import UserError

# Decoding needs the whole file in memory, so a larger file is streamed and must be UTF-8.
MAX_IN_MEMORY_BYTES = 100_000_000
MAX_RECORD_BYTES = 20_000_000
"""The limit on one line, cell or JSON record: 4 bytes for each character of the longest transcript."""
HEAD_BYTES = 16_384
GZIP_MAGIC = b"\x1f\x8b"

type Opener = Callable[[], IO[bytes]]


def open_binary(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_compressed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    return cast(IO[bytes], gzip.open(path)) if is_compressed else path.open("rb")


def read_head(path: Path) -> bytes:
    """Return the first `HEAD_BYTES`, which identify the format."""
    if not path.is_file():
        raise UserError(f"{path} is not a file")
    with open_binary(path) as file:
        return file.read(HEAD_BYTES)


def read_bytes(path: Path, max_bytes: int = MAX_IN_MEMORY_BYTES) -> bytes:
    with open_binary(path) as file:
        if _is_larger(file, max_bytes):
            raise UserError(f"{path} is over the limit of {max_bytes:,} bytes")
        file.seek(0)
        return file.read()


def decode_text(data: bytes) -> str:
    if not data:
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def read_text(path: Path, max_bytes: int = MAX_IN_MEMORY_BYTES) -> str:
    return decode_text(read_bytes(path, max_bytes))


def make_utf8_opener(path: Path) -> Opener:
    """Return a function that opens the text of `path` as UTF-8 without a byte-order mark, any number of times."""
    with open_binary(path) as file:
        if _is_larger(file, MAX_IN_MEMORY_BYTES):
            return partial(_open_after_bom, path)
    return partial(io.BytesIO, read_text(path).encode())


def iter_lines(opener: Opener) -> Iterator[str]:
    """Yield each line with its terminator."""
    with io.TextIOWrapper(opener(), "utf-8", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_RECORD_BYTES), ""), 1):
            if len(line) == MAX_RECORD_BYTES:
                raise ValueError(f"line {number} is over the limit of {MAX_RECORD_BYTES:,} characters")
            yield line


def _is_larger(file: IO[bytes], max_bytes: int) -> bool:
    # A gzip stream seeks by decompressing in small blocks.
    file.seek(max_bytes)
    return bool(file.read(1))


def _open_after_bom(path: Path) -> IO[bytes]:
    file = open_binary(path)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    return file
