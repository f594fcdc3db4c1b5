// Renders the current item, the progress and the save status.

import { $, createElement, formatCount, showText } from "./dom.js";

export function createLabelBadge(label) {
  return createElement("b", { className: `label-${label ?? "none"}` }, label ?? "no answer");
}

export function formatDisputeCount(count) {
  return `${formatCount(count, "dispute")} to adjudicate.`;
}

/** `kind` is "saved", "pending", "error" or "info". */
export function showStatus(kind, text) {
  $("status").dataset.kind = kind;
  $("status").textContent = text;
}

export function findBatch(view) {
  return view.batches.find((batch) => batch.number === view.question?.batch) ?? view.batches.at(-1);
}

export function renderView(view, previousView, disputeCount) {
  const { question: item, adjudicating, history } = view;
  document.body.classList.toggle("adjudicating", adjudicating);
  $("sign-in").hidden = true;
  $("labelling").hidden = $("navigation").hidden = false;
  $("mode-banner").hidden = !adjudicating;
  $("labeller").textContent = view.labeller;
  $("mode").textContent = adjudicating ? "Leave" : "Adjudicate…";
  $("history-name").textContent = adjudicating ? "Rulings" : "Answers";

  $("question").hidden = !item;
  $("finished").hidden = Boolean(item);
  if (item) renderItem(view, previousView);
  else renderFinished(view);
  renderProgress(view, disputeCount);

  for (const button of document.querySelectorAll("[data-label]")) {
    button.disabled = !item;
    button.setAttribute("aria-pressed", button.dataset.label === item?.label);
  }
  $("flag").disabled = $("note").disabled = $("context").disabled = !item;
  $("flag").setAttribute("aria-pressed", Boolean(item?.flagged));
  $("flag-name").textContent = item?.flagged ? "Flagged" : "Flag";
  $("undo").disabled = !view.undo_number;
  $("back").disabled = !history.previous_id;
  $("forward").disabled = $("resume").disabled = history.index === history.length;
}

/** `context` is null to hide it. */
export function renderContext(context) {
  const createParagraph = ({ text, is_same_speaker }) =>
    createElement("p", { dir: "auto" }, is_same_speaker ? "" : createElement("i", {}, "Another speaker: "), text);
  $("context-before").replaceChildren(...(context?.before ?? []).map(createParagraph));
  $("context-after").replaceChildren(...(context?.after ?? []).map(createParagraph));
  $("context").setAttribute("aria-pressed", Boolean(context));
  $("sentence").classList.toggle("with-context", Boolean(context));
  if (context) $("text").scrollIntoView({ block: "center" });
  else $("sentence").scrollTop = 0;
}

export function hasClaimChanged(view, previousView) {
  return Boolean(view.question && previousView?.question) && view.question.hypothesis !== previousView.question.hypothesis;
}

function renderItem(view, previousView) {
  const { question: item, labeller } = view;
  const formatName = (name) => (name === labeller ? `${name} (you)` : name);
  $("text").textContent = item.text;
  $("hypothesis").textContent = item.hypothesis;
  if (item.id !== previousView?.question?.id) {
    $("new-claim").hidden = !hasClaimChanged(view, previousView);
    renderContext(null);
  }
  showText("review", describeReview(view, formatName));
  $("opinions").replaceChildren(
    ...(item.opinions ?? []).map(({ labeller, label, context_shown }) =>
      createElement("li", {}, `${formatName(labeller)}: `, createLabelBadge(label), context_shown ? " with context" : ""),
    ),
  );
  const remarks = (item.remarks ?? []).map(({ labeller, flagged, note }) =>
    [`${formatName(labeller)} ${flagged ? "flagged this" : "noted"}`, note].filter(Boolean).join(": "),
  );
  if (item.note) remarks.push(`Your note: ${item.note}`);
  $("remarks").replaceChildren(...remarks.map((text) => createElement("li", { dir: "auto" }, text)));
}

function describeReview({ question: item, history, labeller }, formatName) {
  const position = `${history.index + 1} of ${history.length}`;
  if (item.ruling) {
    const ruling = `${formatName(item.ruling.labeller)} ruled ${item.ruling.label}`;
    return item.is_ruling_lapsed
      ? `Reopened: ${ruling}, but the labellers now agree. Their label stands unless you rule again.`
      : `Ruling ${position}: ${ruling}. Choose another label to change it.`;
  }
  if (item.label) return `Answer ${position}: you chose ${item.label}. Choose another label to change it.`;
  return item.opinions?.some((opinion) => opinion.labeller === labeller) ? "You are one of this sentence's labellers." : "";
}

function formatOwnProgress(batch, adjudicating) {
  const total = batch.answered_count + batch.skipped_count + batch.pending_count;
  const answered = `${batch.answered_count.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  const skipped = batch.skipped_count ? `, ${batch.skipped_count.toLocaleString("en")} skipped` : "";
  return adjudicating ? `${answered} ruled${skipped}` : `Batch ${batch.number}: ${answered} answered${skipped}`;
}

function formatDuration(seconds) {
  const minutes = Math.ceil(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function formatCoverage({ uncovered_count }) {
  return uncovered_count ? `${formatCount(uncovered_count, "sentence")} without an answer` : "covered";
}

function renderProgress(view, disputeCount) {
  const batch = findBatch(view);
  $("progress").hidden = !batch;
  $("coverage").textContent = $("pace").textContent = "";
  if (!batch) return;
  $("count").textContent = formatOwnProgress(batch, view.adjudicating);
  $("bar").max = batch.answered_count + batch.skipped_count + batch.pending_count || 1;
  $("bar").value = batch.answered_count;
  if (!view.question) return;
  // Once a batch is covered, the remaining items are second answers.
  const remainingCount = (!view.adjudicating && batch.pending_uncovered_count) || batch.pending_count;
  if (view.seconds_per_item !== null && remainingCount) {
    const secondsLeft = view.seconds_per_item * remainingCount;
    $("pace").textContent = `${view.seconds_per_item.toFixed(1)} s each, ${formatDuration(secondsLeft)} left`;
  }
  if (view.adjudicating) {
    $("coverage").textContent = "Skip leaves the sentence without a label.";
  } else {
    const covered = view.batches.findLast((entry) => entry.number <= batch.number && !entry.uncovered_count);
    $("coverage").textContent = [
      covered ? `Batch ${covered.number} is covered.` : "",
      batch.uncovered_count ? `${batch.uncovered_count.toLocaleString("en")} left for the team.` : "",
      disputeCount ? formatDisputeCount(disputeCount) : "",
    ].join(" ");
  }
}

function renderFinished({ adjudicating, batches, dispute_count, skipped_count }) {
  let title = batches.length ? "No sentences are left for you." : "There is nothing to label yet.";
  if (adjudicating) title = "No disputes are left.";
  $("finished-title").textContent = title;
  $("batches").replaceChildren(
    ...(adjudicating ? [] : batches).map((batch) =>
      createElement("li", {}, `${formatOwnProgress(batch, false)}; ${formatCoverage(batch)}`),
    ),
  );
  showText("finished-disputes", adjudicating || !batches.length ? "" : formatDisputeCount(dispute_count));
  $("reopen").hidden = !skipped_count;
  $("skipped").textContent = formatCount(skipped_count, "skipped sentence");
}
