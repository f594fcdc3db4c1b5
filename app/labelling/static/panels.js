// The side panels: the guide, and the list of one's own answers or of all rulings.

import { post } from "./api.js";
import { $, createElement, formatCount } from "./dom.js";
import { createLabelBadge } from "./render.js";

const PAGE_SIZE = 50;
const PANELS = ["guide", "history"];
// Must match the media query in page.css. On a narrow screen a panel replaces the labelling view.
const narrowScreen = matchMedia("(max-width: 56rem)");

let session = null;
let onSelect = null;
let limit = PAGE_SIZE;
let latestRequestNumber = 0;

export function initialisePanels(selectItem) {
  onSelect = selectItem;
  for (const id of PANELS) $(`toggle-${id}`).addEventListener("click", () => openPanel($(id).hidden ? id : null));
  for (const id of ["history-filter", "history-search"]) {
    $(id).addEventListener("input", () => {
      limit = PAGE_SIZE;
      refreshHistory();
    });
  }
  $("history-more").addEventListener("click", () => {
    limit += PAGE_SIZE;
    refreshHistory();
  });
  narrowScreen.addEventListener("change", () => openPanel(null));
}

/** `newSession` is null when nobody is signed in. */
export function updatePanels(newSession) {
  const previous = session;
  session = newSession;
  // Rulings show other people's answers, which must not remain on a labeller's page.
  if (previous?.labeller !== session?.labeller || previous?.adjudicating !== session?.adjudicating) {
    latestRequestNumber++;
    $("history-items").replaceChildren();
    $("pairs").replaceChildren();
    $("agreement").hidden = true;
    openPanel(session && !narrowScreen.matches ? (session.adjudicating ? "history" : "guide") : null);
  } else {
    refreshHistory();
  }
}

function openPanel(openId) {
  for (const id of PANELS) {
    $(id).hidden = id !== openId;
    $(`toggle-${id}`).setAttribute("aria-expanded", id === openId);
  }
  refreshHistory();
}

async function refreshHistory() {
  if ($("history").hidden) return;
  const requestNumber = ++latestRequestNumber;
  const query = { filter: $("history-filter").value, search: $("history-search").value, limit };
  try {
    const reply = await post("history", { ...session, ...query });
    if (requestNumber === latestRequestNumber) renderHistory(reply);
  } catch (error) {
    $("history-count").textContent = `The list is out of date: ${error.message}`;
  }
}

function renderHistory({ items, match_count, agreement }) {
  $("history-count").textContent = `${formatCount(match_count, "sentence")}, latest first`;
  $("history-items").replaceChildren(...items.map(createHistoryEntry));
  $("history-more").hidden = items.length === match_count;
  $("agreement").hidden = !agreement.length;
  $("pairs").replaceChildren(
    ...agreement.map(([first, second, itemCount, kappa]) => {
      const cells = [`${first}, ${second}`, itemCount.toLocaleString("en"), kappa?.toFixed(2) ?? "undefined"];
      return createElement("tr", {}, ...cells.map((cell) => createElement("td", {}, cell)));
    }),
  );
}

function createHistoryEntry(item) {
  const remarks = [item, ...(item.remarks ?? [])];
  const details = [
    item.ruling && (item.is_ruling_lapsed ? "the labellers now agree" : `by ${item.ruling.labeller}`),
    remarks.some((remark) => remark.flagged) && "flagged",
    item.hypothesis,
  ];
  const button = createElement(
    "button",
    {},
    createElement("small", {}, createLabelBadge(item.label), ...details.filter(Boolean).map((text) => ` · ${text}`)),
    createElement("span", { dir: "auto" }, item.text),
    ...remarks.filter((remark) => remark.note).map((remark) => createElement("i", { dir: "auto" }, remark.note)),
  );
  button.addEventListener("click", () => {
    if (narrowScreen.matches) openPanel(null);
    onSelect(item.id);
  });
  return createElement("li", {}, button);
}
