// Commands run one at a time, and the page advances only after the server has confirmed an answer.
// Undo and navigation are queued. Answers are not: a key pressed before a sentence was shown cannot be meant for it.

import { post, StaleViewError } from "./api.js";
import { $, showText } from "./dom.js";
import { initialisePanels, updatePanels } from "./panels.js";
import { findBatch, formatDisputeCount, hasClaimChanged, renderContext, renderView, showStatus } from "./render.js";
import { confirmName, showSignIn } from "./sign_in.js";

// After a sentence appears, answers are ignored for this long, so that a bounced key cannot reach it.
const DEBOUNCE_MS = 180;
const CLAIM_CHANGE_DEBOUNCE_MS = 700;
const SLOW_SAVE_MS = 1500;
// A count that changed after every answer would tell a labeller whether a colleague disagreed.
const DISPUTE_COUNT_REFRESH_INTERVAL = 20;
const ADJUDICATOR_KEY = "adjudicator";

let view = null;
let disputeCount = 0;
let answersSinceRefresh = 0;
let shownAt = 0;
let hasUnsavedAnswer = false;
let debounceTimer = null;
let isRunning = false;
const commands = [];

const getSession = () => ({ labeller: view.labeller, adjudicating: view.adjudicating });

function updateState() {
  document.body.dataset.state = isRunning || debounceTimer ? "busy" : "ready";
}

/** A failed command discards those queued after it, which assumed that it would succeed. */
async function enqueue(command, failurePrefix = "That failed") {
  commands.push({ command, failurePrefix });
  if (isRunning) return;
  isRunning = true;
  updateState();
  while (commands.length) {
    const next = commands.shift();
    try {
      await next.command();
    } catch (error) {
      commands.length = 0;
      await reportError(error, next.failurePrefix);
    }
  }
  isRunning = false;
  updateState();
}

async function reportError(error, failurePrefix) {
  if (!view) return showSignIn($("name").value, `${failurePrefix}: ${error.message}`);
  if (!(error instanceof StaleViewError)) return showStatus("error", `${failurePrefix}: ${error.message}`);
  const id = hasUnsavedAnswer ? view.question.id : null;
  hasUnsavedAnswer = false;
  await send("view", { id }).catch(() => {});
  showStatus("error", error.message);
}

async function send(action, fields = {}) {
  const session = view ? getSession() : {};
  showView(await post(action, { ...session, ...fields }));
}

function showView(nextView) {
  const previousView = view;
  view = nextView;
  const isNewSession = previousView?.adjudicating !== view.adjudicating;
  const isNewlyCovered = !isNewSession && findBatch(previousView)?.uncovered_count && !findBatch(view).uncovered_count;
  if (isNewSession || isNewlyCovered || answersSinceRefresh >= DISPUTE_COUNT_REFRESH_INTERVAL) {
    [disputeCount, answersSinceRefresh] = [view.dispute_count, 0];
  }
  renderView(view, previousView, disputeCount);
  updatePanels(getSession());
  if (isNewSession || view.question?.id !== previousView.question?.id) {
    shownAt = performance.now();
    hasUnsavedAnswer = false;
    clearTimeout(debounceTimer);
    const delay = hasClaimChanged(view, previousView) ? CLAIM_CHANGE_DEBOUNCE_MS : DEBOUNCE_MS;
    debounceTimer = setTimeout(endDebounce, delay);
  }
  if (isNewSession) {
    // A reload keeps the name and the mode, but a copied URL never enters adjudication.
    history.replaceState(null, "", `?${new URLSearchParams({ labeller: view.labeller })}`);
    sessionStorage.setItem(ADJUDICATOR_KEY, view.adjudicating ? view.labeller : "");
  }
}

function endDebounce() {
  debounceTimer = null;
  updateState();
}

async function save(action, fields, confirmation) {
  showStatus("pending", "Saving…");
  const timer = setTimeout(() => showStatus("error", "Not saved yet: waiting for the server…"), SLOW_SAVE_MS);
  try {
    await send(action, fields);
  } finally {
    clearTimeout(timer);
  }
  showStatus("saved", confirmation);
}

async function saveAnswer(label) {
  const { id, revision, label: previousLabel } = view.question;
  const isCorrection = previousLabel && previousLabel !== label;
  const confirmation = isCorrection ? `Saved: ${previousLabel} → ${label}.` : `Last answer saved: ${label}.`;
  hasUnsavedAnswer = true;
  // An undo pressed during the save is queued behind it.
  $("undo").disabled = false;
  answersSinceRefresh++;
  await save("answer", { id, label, revision, duration_ms: Math.round(performance.now() - shownAt) }, confirmation);
  hasUnsavedAnswer = false;
}

async function saveRemark(changes, confirmation) {
  const { id, flagged, note } = view.question;
  await save("remark", { id, flagged, note, ...changes }, confirmation);
}

function toggleFlag() {
  const flagged = !view.question.flagged;
  return saveRemark({ flagged }, flagged ? "Flag saved." : "Flag removed.");
}

async function navigate(fields) {
  await send("view", fields);
  showStatus("info", "");
}

async function toggleContext() {
  if ($("context").getAttribute("aria-pressed") === "true") return renderContext(null);
  const context = await post("context", { ...getSession(), id: view.question.id });
  if (context.before.length || context.after.length) renderContext(context);
  else showStatus("info", "The corpus has no context for this sentence.");
}

function startSession(labeller) {
  const adjudicating = sessionStorage.getItem(ADJUDICATOR_KEY) === labeller;
  return enqueue(() => navigate({ labeller, adjudicating }), "Cannot start");
}

function signIn(name) {
  enqueue(() => confirmName(name, startSession), "Cannot start");
}

/** For commands on the item on screen, which are ignored while that item is being replaced. */
function onItemClick(button, command, failurePrefix) {
  button.addEventListener("click", (event) => {
    const isAnswer = "label" in button.dataset;
    if (!isRunning && !(isAnswer && (debounceTimer || event.detail > 1))) return enqueue(command, failurePrefix);
    // The status of a save in progress takes precedence.
    if (!isRunning) showStatus("info", "That press came too soon, and was ignored.");
  });
}

function onQueuedClick(id, command) {
  $(id).addEventListener("click", () => enqueue(command));
}

for (const button of document.querySelectorAll("[data-label]")) {
  onItemClick(button, () => saveAnswer(button.dataset.label), "Not saved, so answer again");
}
onItemClick($("flag"), toggleFlag, "Not saved");
onItemClick($("context"), toggleContext);
onItemClick($("note"), () => {
  $("note-text").value = view.question.note;
  showText("note-error", "");
  $("note-dialog").showModal();
});
onQueuedClick("undo", () => view.undo_number && save("undo", { number: view.undo_number }, "Undone."));
onQueuedClick("back", () => view.history.previous_id && navigate({ id: view.history.previous_id }));
onQueuedClick("forward", () => navigate({ id: view.history.next_id }));
onQueuedClick("resume", () => navigate({}));
onQueuedClick("reopen", () => save("reopen", {}, "Reopened."));
onQueuedClick("confirm-adjudication", () => navigate({ adjudicating: true }));
onQueuedClick("mode", async () => {
  if (view.adjudicating) return navigate({ adjudicating: false });
  const { dispute_count } = await post("view", getSession());
  $("adjudication-summary").textContent = formatDisputeCount(dispute_count);
  $("adjudication-dialog").showModal();
});
onQueuedClick("switch", () => {
  view = null;
  history.replaceState(null, "", "?labeller=");
  sessionStorage.clear();
  updatePanels(null);
  showSignIn();
});
initialisePanels((id) => enqueue(() => navigate({ id })));

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn($("name").value.trim());
});

$("note-form").addEventListener("submit", (event) => {
  if (event.submitter !== $("save-note")) return;
  event.preventDefault();
  enqueue(async () => {
    try {
      await saveRemark({ note: $("note-text").value }, "Note saved.");
    } catch (error) {
      // The dialog stays open, so that the text is not lost.
      showText("note-error", `Not saved: ${error.message}`);
      throw error;
    }
    $("note-dialog").close();
  }, "Not saved");
});

$("note-text").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("save-note").click();
});

addEventListener("click", (event) => {
  // A button that kept the focus after a mouse click would be pressed again by Space.
  if (event.detail) event.target.closest("button")?.blur();
});

addEventListener("keydown", (event) => {
  // A held Enter would repeat the focused button.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const isTyping = event.target.matches("input, select, textarea") && event.target.checkVisibility();
  if (isTyping || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = document.querySelector(`[data-keys~="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!button?.checkVisibility()) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});

addEventListener("beforeunload", (event) => {
  if (hasUnsavedAnswer) event.preventDefault();
});

const initialName = (new URLSearchParams(location.search).get("labeller") ?? document.body.dataset.labeller).trim();
if (initialName) {
  signIn(initialName);
} else {
  showSignIn();
  updateState();
}
