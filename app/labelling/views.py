"""Everything that the page is sent. A labeller's views hold nothing about a draw or another person's answer."""

from dataclasses import asdict
from typing import Literal

from mediastance.core.records import Stance
from mediastance.core.storage.label_log import Item, Remark
from mediastance.tasks.labelling.agreement import compare_labellers
from mediastance.tasks.labelling.identifiers import make_blind_id
from mediastance.tasks.labelling.progress import compute_progress, compute_seconds_per_item
from mediastance.tasks.labelling.queue import LabellingQueue

type View = dict[str, object]
type HistoryFilter = Stance | Literal["all", "skip", "flagged", "noted"]


def build_view(queue: LabellingQueue, item: Item | None = None) -> View:
    """Return the view of `item`, by default the next pending one."""
    item = item or queue.find_next_item()
    index, change = queue.get_history_index(item), queue.find_last_change()
    previous_item, next_item = queue.get_history_item(index - 1), queue.get_history_item(index + 1)
    return {
        "labeller": queue.author.labeller,
        "adjudicating": queue.author.adjudication,
        "question": item and _describe_item(queue, item),
        "history": {
            "index": index,
            "length": queue.history_length,
            "previous_id": previous_item and _get_id(previous_item),
            "next_id": next_item and _get_id(next_item),
        },
        "undo_number": change and change.number,
        "batches": [asdict(batch) for batch in compute_progress(queue)],
        "skipped_count": len(queue.list_skipped()),
        "seconds_per_item": compute_seconds_per_item(queue),
        "dispute_count": len(queue.disputed_numbers),
    }


def build_history_view(queue: LabellingQueue, history_filter: HistoryFilter, search: str, limit: int) -> View:
    """Return the latest `limit` entries of the history that match `history_filter` and contain `search`."""

    def is_match(item: Item) -> bool:
        match history_filter:
            case "flagged":
                return any(remark.flagged for remark in _list_visible_remarks(queue, item))
            case "noted":
                return any(remark.note for remark in _list_visible_remarks(queue, item))
            case _:
                return history_filter in {"all", queue.get_label(item)}

    unanswered = [item for item in queue.list_pending() if any(item.remarks.get(queue.author, ()))]
    candidates = {item.number: item for item in [*queue.list_history(), *unanswered]}.values()
    items = [item for item in reversed(candidates) if search.casefold() in item.text.casefold() and is_match(item)]
    log = queue.log
    return {
        "match_count": len(items),
        "items": [_describe_item(queue, item) for item in items[:limit]],
        # Even a kappa would tell a labeller what the others had answered.
        "agreement": compare_labellers(log.items.values(), log.model_labellers) if queue.author.adjudication else [],
    }


def _get_id(item: Item) -> str:
    return make_blind_id(item.text, item.hypothesis)


def _describe_item(queue: LabellingQueue, item: Item) -> View:
    description: View = {
        "id": _get_id(item),
        "text": item.text,
        "hypothesis": item.hypothesis,
        "batch": queue.get_batch(item),
        "label": queue.get_label(item),
        "revision": queue.get_revision(item),
        **item.remarks.get(queue.author, Remark())._asdict(),
    }
    if queue.author.adjudication:
        description |= {
            "opinions": [
                {"labeller": name, "label": answer.label, "context_shown": answer.context_shown}
                for (name, adjudication), answer in sorted(item.answers.items())
                if not adjudication and (name, answer.label) in item.opinions
            ],
            "remarks": [
                {"labeller": author.labeller, **remark._asdict()}
                for author, remark in sorted(item.remarks.items())
                if any(remark) and author != queue.author
            ],
            "ruling": item.ruling and dict(zip(["labeller", "label"], item.ruling, strict=True)),
            "is_ruling_lapsed": item.is_ruling_lapsed,
        }
    return description


def _list_visible_remarks(queue: LabellingQueue, item: Item) -> list[Remark]:
    return [remark for author, remark in item.remarks.items() if queue.author.adjudication or author == queue.author]
