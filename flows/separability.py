"""The paper's separability tests."""

from mediastance.core.workspace import Workspace
from mediastance.flows.runtime.artifacts import publish_section
from mediastance.flows.runtime.steps import Handle, define_flow, define_task
from mediastance.flows.steps import SentencesHandle, clean_transcripts, select_keyword_sentences
from mediastance.tasks.report.blocks import Section
from mediastance.tasks.report.sections.separability import build_separability_section
from mediastance.tasks.separability.measure import SeparabilityResult, measure_separability


@define_flow
def separability(workspace: str = ".", shuffle: bool = False) -> Section:
    """Train a classifier for each pair of networks, on keyword sentences and on random ones.

    Args:
        workspace: The study's directory.
        shuffle: Assign the transcripts to networks at random, as a check: accuracy should be at chance.
    """
    opened = Workspace.open(workspace)
    corpus = clean_transcripts(opened)
    sentences = select_keyword_sentences(opened, corpus)
    trials = train_network_classifiers(opened, sentences, shuffle)
    return publish_accuracies(trials)


@define_task
def train_network_classifiers(
    workspace: Workspace, sentences: SentencesHandle, shuffle: bool
) -> Handle[SeparabilityResult]:
    """Train and test a classifier for each pair of networks."""
    return Handle(measure_separability(workspace, sentences.value, shuffle))


@define_task
def publish_accuracies(trials: Handle[SeparabilityResult]) -> Section:
    """Publish each classifier's accuracy, with its interval."""
    section = build_separability_section(trials.value)
    publish_section(section)
    return section
