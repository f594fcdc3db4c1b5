import random
from collections import Counter, defaultdict

import pytest

from mediastance.app.labelling.views import build_view
from mediastance.core.errors import UserError
from mediastance.core.records import STANCES
from mediastance.core.storage.labels import Label
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.identifiers import make_blind_id
from mediastance.tasks.labelling.progress import BatchProgress, compute_progress, compute_seconds_per_item
from mediastance.tasks.labelling.queue import LabellingQueue, StaleViewError
from mediastance.tasks.labelling.service import LabellingService
from tests.support.labels import add_drawn_items
from tests.support.workspaces import PROTECT, SAFE

PEOPLE = "Ann", "Bo", "Cy"
TEXTS = [f"Police report {number}." for number in range(4)]


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace.create(tmp_path)
    add_drawn_items(workspace, [(text, PROTECT) for text in TEXTS])
    return workspace


@pytest.fixture
def service(workspace):
    return LabellingService(workspace.labels)


def save_answer(service, labeller, text, label, adjudicating=False, hypothesis=PROTECT, duration_ms=None):
    blind_id = make_blind_id(text, hypothesis)
    with service.edit_queue(labeller, adjudicating) as editor:
        editor.save_answer(blind_id, label, editor.queue.get_revision(editor.queue.find_item(blind_id)), duration_ms)


def undo_change(service, labeller, adjudicating=False):
    with service.edit_queue(labeller, adjudicating) as editor:
        return editor.undo_change(editor.queue.find_last_change().number).text


def list_pending(service, labeller, adjudicating=False):
    with service.read_queue(labeller, adjudicating) as queue:
        return {item.text for item in queue.list_pending()}


def read_verdict(workspace, text):
    return workspace.labels.read_items().filter(text=text).select("state", "label").row(0)


class ReferenceModel:
    """The documented rules, on a stack of (time, label) for each text and author. Undo pops a stack."""

    def __init__(self):
        self.stacks = defaultdict(list)
        self.actions = defaultdict(list)
        self.first_times = {}
        self.withdrawal_times = {}

    def push(self, time, text, author, label):
        self.stacks[text, author].append((time, label))
        self.first_times.setdefault((text, author), time)
        self.actions[author].append(text)

    def pop(self, time, author):
        text = self.actions[author].pop()
        self.stacks[text, author].pop()
        if not self.stacks[text, author]:
            self.withdrawal_times[text, author] = time
        return text

    def get_current(self, text, adjudicating):
        return {name: stack[-1] for name in PEOPLE if (stack := self.stacks[text, (name, adjudicating)])}

    def get_ruling(self, text):
        """Return the latest ruling's label, and whether it has lapsed."""
        if not (rulings := self.get_current(text, True)):
            return None, False
        ruling_time, ruling = max(rulings.values())
        answers = self.get_current(text, False)
        stances = [label for _, label in answers.values() if label != "skip"]
        was_revised = any(
            self.first_times.get((text, (name, False)), ruling_time)
            < ruling_time
            < (answers[name][0] if name in answers else self.withdrawal_times[text, (name, False)])
            for name in PEOPLE
        )
        return ruling, was_revised and len(stances) >= 2 and len(set(stances)) == 1

    def get_verdict(self, text):
        ruling, is_lapsed = self.get_ruling(text)
        labels = (
            {ruling} if ruling and not is_lapsed else {label for _, label in self.get_current(text, False).values()}
        )
        stances = labels - {"skip"}
        if len(stances) == 1:
            return "settled", *stances
        return "disputed" if stances else "skipped" if labels else "open", None

    def list_pending(self, name, adjudicating):
        if adjudicating:
            return {
                text
                for text in TEXTS
                for (state, label), (ruling, is_lapsed) in [(self.get_verdict(text), self.get_ruling(text))]
                if state == "disputed" or (is_lapsed and ruling != label)
            }
        return {
            text
            for text in TEXTS
            if not self.stacks[text, (name, False)]
            and ((text, (name, False)) in self.first_times or (text, (name, True)) not in self.first_times)
        }


@pytest.mark.parametrize("seed", range(4))
def test_random_actions_agree_with_the_reference_model(workspace, seed):
    rng, model, seen = random.Random(seed), ReferenceModel(), Counter()
    # Two servers share the store, so each has to catch up with the other's rows.
    services = [LabellingService(workspace.labels) for _ in range(2)]
    for time in range(200):
        service, text = rng.choice(services), rng.choice(TEXTS)
        author = name, adjudicating = rng.choice(PEOPLE), rng.random() < 0.25
        [label] = rng.choices([*STANCES, "skip"], [5, 4, 1, 1])
        answers, (ruling, is_lapsed) = model.get_current(text, False), model.get_ruling(text)
        if model.actions[author] and rng.random() < 0.3:
            assert undo_change(service, *author) == model.pop(time, author)
        elif answers or not adjudicating:
            save_answer(service, name, text, label, adjudicating)
            current_label = (None if is_lapsed else ruling) if adjudicating else answers.get(name, (0, None))[1]
            if label != current_label:
                model.push(time, text, author, label)
        assert workspace.labels.read_items().select("state", "label").rows() == [*map(model.get_verdict, TEXTS)]
        assert list_pending(rng.choice(services), *author) == model.list_pending(*author)
        with service.read_queue(*author) as queue:
            rebuilt = LabellingQueue(queue.log, queue.author)
            rebuilt.update()
            assert build_view(queue) == build_view(rebuilt)
        seen.update([model.get_verdict(text)[0], ("lapsed", model.get_ruling(text)[1])])
    expected = {
        (text, name, adjudicating, label)
        for text in TEXTS
        for adjudicating in (False, True)
        for name, (_, label) in model.get_current(text, adjudicating).items()
        if not (adjudicating and model.get_ruling(text)[1])
    }
    assert set(workspace.labels.read_answers().select("text", "labeller", "adjudication", "label").rows()) == expected
    assert seen["disputed"] and seen["settled"] and seen["lapsed", True]


@pytest.mark.parametrize("ruling", ["neutral", "skip"])
def test_ruling_lapses_when_labellers_come_to_agree(workspace, service, ruling):
    save_answer(service, "Ann", TEXTS[0], "entailment")
    save_answer(service, "Bo", TEXTS[0], "contradiction")
    save_answer(service, "Cy", TEXTS[0], ruling, adjudicating=True)
    ruled_verdict = read_verdict(workspace, TEXTS[0])
    save_answer(service, "Bo", TEXTS[0], "entailment")
    assert read_verdict(workspace, TEXTS[0]) == ("settled", "entailment")
    assert list_pending(service, "Cy", adjudicating=True) == {TEXTS[0]}
    save_answer(service, "Cy", TEXTS[0], ruling, adjudicating=True)
    assert read_verdict(workspace, TEXTS[0]) == ruled_verdict
    assert not list_pending(service, "Cy", adjudicating=True)


def test_ruling_from_a_stale_view_is_refused(workspace, service):
    workspace.labels.add([Label("Imported.", SAFE, "neutral", "Ann"), Label("Imported.", SAFE, "entailment", "Bo")])
    with service.read_queue("Di", adjudicating=True) as queue:
        revision = queue.get_revision(queue.find_next_item())
    save_answer(service, "Cy", "Imported.", "neutral", adjudicating=True, hypothesis=SAFE)
    with pytest.raises(StaleViewError, match="already answered"), service.edit_queue("Di", True) as editor:
        editor.save_answer(make_blind_id("Imported.", SAFE), "entailment", revision)
    assert read_verdict(workspace, "Imported.") == ("settled", "neutral")
    with service.read_queue("Ann") as queue:
        assert queue.find_last_change() is None


def test_queue_is_shuffled_with_uncovered_items_first(tmp_path):
    workspace = Workspace.create(tmp_path)
    pairs = [(f"Police report {number}.", [PROTECT, SAFE][number % 2]) for number in range(24)]
    add_drawn_items(workspace, pairs)
    workspace.labels.add(Label(*pair, "neutral", "Bo") for pair in [*pairs[:4], ("Never drawn.", SAFE)])
    workspace.labels.add([Label(*pairs[4], "skip", "Bo"), Label(*pairs[5], "neutral", "llm", model_labelled=True)])
    service, order = LabellingService(workspace.labels), []
    for _ in pairs:
        with service.read_queue("Ann") as queue:
            item = queue.find_next_item()
        order.append(pairs.index((item.text, item.hypothesis)))
        save_answer(service, "Ann", item.text, "neutral", hypothesis=item.hypothesis)
    assert not list_pending(service, "Ann") and sorted(order[20:]) == [0, 1, 2, 3]
    assert [index % 2 for index in order[:20]] == [1] * 10 + [0] * 10
    assert order[:10] != sorted(order[:10])
    with pytest.raises(UserError, match="declared to be a model"):
        list_pending(service, "LLM")


def test_progress_is_by_batch_and_pace_excludes_breaks(workspace, service):
    add_drawn_items(workspace, [("Later.", PROTECT), (TEXTS[0], PROTECT)])
    save_answer(service, "Bo", TEXTS[3], "neutral")
    for text, label, duration_ms in zip(TEXTS, ["neutral", "neutral", "skip"], [2000, 4000, 6000], strict=False):
        save_answer(service, "Ann", text, label, duration_ms=duration_ms)
    save_answer(service, "Ann", "Later.", "neutral", duration_ms=3_600_000)
    with service.read_queue("Ann") as queue:
        assert compute_progress(queue) == [
            BatchProgress(1, answered_count=2, skipped_count=1, pending_count=1, uncovered_count=1),
            BatchProgress(2, answered_count=1),
        ]
        assert compute_seconds_per_item(queue) == 4


def test_running_service_follows_a_restored_backup(workspace, service):
    save_answer(service, "Ann", TEXTS[0], "neutral")
    assert TEXTS[0] not in list_pending(service, "Ann")
    workspace.labels.restore_backup()
    workspace.labels.add([Label(TEXTS[1], PROTECT, "neutral", "Ann")])
    assert list_pending(service, "Ann") == set(TEXTS) - {TEXTS[1]}
