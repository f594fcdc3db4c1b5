"""Terminal output that several command groups share."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby

from mediastance.app.commands.layout import format_table
from mediastance.core.errors import UserError
from mediastance.core.tables.reading import Rejection
from mediastance.tasks.report.blocks import Block, Caution, Table

PIPE_WIDTH = 80
MAX_LISTED_RUN = 10


def get_output_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else PIPE_WIDTH


def print_blocks(blocks: Iterable[Block]) -> None:
    """Print the tables and the text. Text is left for the terminal to wrap, so that a pipe can search it."""
    for block in blocks:
        if isinstance(block, Table):
            print(f"\n{format_table(block, get_output_width())}\n")
        elif isinstance(block, str | Caution):
            print(block.text if isinstance(block, Caution) else block)


def fail_on_rejections(rejected: list[Rejection]) -> None:
    if rejected:
        print(*_format_rejections(rejected), sep="\n", file=sys.stderr)
        raise UserError(
            f"{len(rejected):,} rejected, as listed above; correct them and import again, which adds nothing twice"
        )


def _format_rejections(rejections: list[Rejection]) -> Iterator[str]:
    """Yield a line for each rejection, but one line for a long run of consecutive rows with the same reason."""

    def get_run_key(entry: tuple[int, Rejection]) -> object:
        index, rejection = entry
        if rejection.row_number is None:
            return index
        return rejection.file_name, rejection.reason, rejection.row_number - index

    for _, entries in groupby(enumerate(rejections), get_run_key):
        run = [rejection for _, rejection in entries]
        if len(run) > MAX_LISTED_RUN:
            yield f"{run[0].file_name}, rows {run[0].row_number} to {run[-1].row_number}: {run[0].reason}"
        else:
            yield from map(str, run)
