// Strings are always inserted as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Set the text of the element `id`, and hide the element if the text is empty. */
export function showText(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
