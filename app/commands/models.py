"""Commands that train, evaluate and apply models."""

from pathlib import Path
from typing import Annotated

import typer

from mediastance.app.commands import preview
from mediastance.app.commands.options import (
    ExactOption,
    OutputOption,
    WorkspaceOption,
    connect_to_prefect,
    global_workspace,
    open_workspace,
)
from mediastance.core.defaults import DEFAULT_MODEL, SMALL_MODEL, SNLI_BASE, SNLI_DATA, TEACHER_MODEL
lazy from mediastance.app.commands.output import print_blocks
lazy from mediastance.core.workspace import STUDY_FILE
lazy from mediastance.flows.training import distil as distil_flow
lazy from mediastance.flows.training import evaluate as evaluate_flow
lazy from mediastance.flows.training import train as train_flow
lazy from mediastance.flows.training import train_snli as train_snli_flow
lazy from mediastance.tasks.report.sections.models import build_models_section
lazy from mediastance.tasks.scoring.import_scores import import_scores
lazy from mediastance.tasks.scoring.resolve import ScorerRequest, require_scorer
lazy from mediastance.tasks.scoring.score_table import score_table
lazy from mediastance.tasks.training.fine_tuning import export_checkpoint
lazy from mediastance.tasks.training.general import train_general_model
lazy from mediastance.tasks.training.train import use_model

app = typer.Typer()
scores_app = typer.Typer(no_args_is_help=True, help="Use another tool's predictions.")
app.add_typer(scores_app, name="scores")
app.add_typer(preview.app)


@app.command()
def train(workspace: WorkspaceOption = None) -> None:
    """Fine-tune on the labels. The new model becomes current unless it is worse."""
    with connect_to_prefect(workspace) as root:
        print(train_flow(root))


@app.command()
def distil(workspace: WorkspaceOption = None) -> None:
    """Train a small student on the tuned model's scores. `analyse` and `score` then use the two as a cascade."""
    with connect_to_prefect(workspace) as root:
        print(distil_flow(root))


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, resolve_path=True)],
    only_test: Annotated[bool, typer.Option("--only-test", help="Use only the rows whose split is test.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Compare the tuned model with its base, on labelled rows that it was not trained on."""
    with connect_to_prefect(workspace) as root:
        print_blocks(evaluate_flow(str(file), root, only_test).blocks)


@app.command()
def models(
    use: Annotated[str | None, typer.Option(metavar="NAME", help="Make this model the current one.")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the current model as an ordinary checkpoint.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """List the workspace's models, make one current, or write the current one out."""
    opened = open_workspace(workspace)
    if use:
        use_model(opened, use)
    if export:
        scorer = require_scorer(opened, ScorerRequest(exact=True))
        export_checkpoint(scorer, export)
        print(f"Wrote model {scorer.title} to {export}.")
    else:
        print_blocks(build_models_section(opened).blocks)


@app.command()
def score(
    file: Path,
    out: OutputOption,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Use this hub model or directory as it is.")] = None,
    exact: ExactOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a label and probabilities to each row of a table with text and, optionally, hypothesis."""
    has_workspace = workspace or global_workspace.get() or Path(STUDY_FILE).exists()
    opened = open_workspace(workspace) if has_workspace else None
    scorer = require_scorer(opened, ScorerRequest(exact=exact, location=model or ""))
    print(f"Wrote {score_table(file, out, scorer, opened):,} rows to {out}, scored by {scorer.title}.")


@scores_app.command("import")
def import_predictions(
    file: Path,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="A name for the scorer, such as my-llm.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Import a table with text, hypothesis, and a label or three probabilities, as a scorer."""
    pair_count = import_scores(open_workspace(workspace), file, name)
    print(f"Imported {pair_count:,} predictions. Use them with `mediastance analyse --scorer {name}`.")


@app.command("train-snli")
def train_snli(
    out: Annotated[Path, typer.Option(metavar="DIR", resolve_path=True, help="A new directory for the model.")],
    base: Annotated[str, typer.Option(metavar="NAME", help="The encoder: a hub name or a directory.")] = SNLI_BASE,
    data: Annotated[
        str, typer.Option(metavar="NAME", help="A hub data set, a table, or a directory of splits.")
    ] = SNLI_DATA,
    epochs: Annotated[int, typer.Option(min=1)] = 3,
    limit: Annotated[int | None, typer.Option(min=1, help="Train on only this many pairs.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Train an encoder on SNLI, as the paper's base model was made."""
    base, data = (str(Path(name).resolve()) if Path(name).exists() else name for name in (base, data))
    with connect_to_prefect(workspace) as root:
        print_blocks(train_snli_flow(str(out), root, base, data, epochs, limit).blocks)


@app.command("train-general")
def train_general(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", resolve_path=True, help="A new directory for the weights.")],
    model_labelled: Annotated[bool, typer.Option("--model-labelled", help="A model made the labels.")] = False,
    base: Annotated[str, typer.Option(metavar="NAME", help="The NLI model that gets the adapters.")] = DEFAULT_MODEL,
    teacher: Annotated[
        str, typer.Option(metavar="NAME", help="The model that labels more pairs; empty for none.")
    ] = TEACHER_MODEL,
    student: Annotated[str, typer.Option(metavar="NAME", help="The student's base; empty for none.")] = SMALL_MODEL,
) -> None:
    """Build a general stance model and its student from a table of pairs on many topics."""
    base, teacher, student = (
        str(Path(name).resolve()) if name and Path(name).exists() else name for name in (base, teacher, student)
    )
    train_general_model(file, out, base, teacher, student, model_labelled)
    print(f"Wrote the weights to {out}. To use them, set the study's model to {out / 'general'}.")
