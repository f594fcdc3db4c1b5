// Asks for the labeller's name, and for confirmation if the name is new.

import { post } from "./api.js";
import { $, createElement, showText } from "./dom.js";

const CONFIRMED_NAME_KEY = "confirmed-name";

export function showSignIn(name = "", errorMessage = "") {
  document.body.classList.remove("adjudicating");
  for (const id of ["labelling", "navigation", "mode-banner"]) $(id).hidden = true;
  $("sign-in").hidden = false;
  showText("sign-in-error", errorMessage);
  $("name").value = name;
  $("name").focus();
}

/** Call `start` with `name` if it is known. Otherwise open a dialog that calls it with the chosen name. */
export async function confirmName(name, start) {
  const { needs_confirmation, suggestions } = await post("name", { labeller: name });
  // A new labeller is stored only with their first answer, so a reload before that must not ask again.
  const confirm = () => {
    sessionStorage.setItem(CONFIRMED_NAME_KEY, name);
    return start(name);
  };
  if (!needs_confirmation || sessionStorage.getItem(CONFIRMED_NAME_KEY) === name) return confirm();
  showSignIn(name);
  $("name-question").textContent = `Nobody has labelled as “${name}” yet.`;
  $("name-suggestions").replaceChildren(
    ...suggestions.map((known) => createElement("button", { className: "primary", onclick: () => start(known) }, `I am ${known}`)),
  );
  $("confirm-name").onclick = confirm;
  $("name-dialog").showModal();
}
