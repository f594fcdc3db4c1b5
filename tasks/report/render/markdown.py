"""Blocks as Markdown with their charts inside, which is the form that the Prefect UI can show."""

import re
from base64 import b64encode

from mediastance.tasks.report.blocks import Block, Caution, Chart, Table
from mediastance.tasks.report.render.png import render_png

# The UI slows down on an artifact of over 1 MB.
MAX_CHARTS = 6
MAX_ROWS = 120


def escape_markdown(text: str) -> str:
    # The zero-width space stops bare addresses from turning into links.
    unlinked = re.sub(r"(://|www\.|@)", lambda start: f"{start[0][:-1]}\u200b{start[0][-1]}", " ".join(text.split()))
    return re.sub(r"([\\`*_\[\]<>|#~&!$])", r"\\\1", unlinked)


def render_markdown(blocks: list[Block]) -> str:
    omitted_charts = [block for block in blocks if isinstance(block, Chart)][MAX_CHARTS:]
    shown = [block for block in blocks if not any(block is chart for chart in omitted_charts)]
    if omitted_charts:
        shown.append(f"The report has {len(omitted_charts)} more charts.")
    return "\n\n".join(map(_render_block, shown))


def _render_block(block: Block) -> str:
    match block:
        case Caution(text):
            return f"**{escape_markdown(text)}**"
        case Chart():
            return f"![{escape_markdown(block.title)}](data:image/png;base64,{b64encode(render_png(block)).decode()})"
        case Table():
            rows = [block.rows.columns, ["---"] * block.rows.width, *(row.values() for row in block.cells()[:MAX_ROWS])]
            lines = "\n".join(f"| {' | '.join(map(escape_markdown, row))} |" for row in rows)
            note = f"\n\nThe report has all {len(block.rows):,} rows." if len(block.rows) > MAX_ROWS else ""
            return f"**{escape_markdown(block.title)}**\n\n{lines}{note}"
    return escape_markdown(block)
