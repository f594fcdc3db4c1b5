"""The labelling guide that the page shows."""

from markdown_it import MarkdownIt

from mediastance.core.example import read_example_guide
from mediastance.core.tables.files import read_text
from mediastance.core.workspace import GUIDE_FILE, Workspace

MISSING_GUIDE = f"This study has no guide yet. Write `{GUIDE_FILE}` in its directory, and reload this page."


def render_guide(workspace: Workspace) -> str:
    """Return HTML. The rules that `init` writes for the example's claims are omitted in a study of other claims."""
    path = workspace.root / GUIDE_FILE
    guide = read_text(path) if path.is_file() else MISSING_GUIDE
    _, heading, example_rules = read_example_guide().partition("## For ")
    if not any(f'"{claim}"' in example_rules for claim in workspace.study.claims):
        guide = guide.replace(heading + example_rules, "")
    return str(MarkdownIt("js-default", {"html": False}).render(guide))
