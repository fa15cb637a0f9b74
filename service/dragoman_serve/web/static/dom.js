// Builds elements. Strings only ever become text nodes.

export const $ = (id) => document.getElementById(id);

// Names that start with "on" are listeners, and `style` is a map of CSS properties.
export function el(tag, attributes = {}, ...children) {
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

// Shows an element with these children, or hides it if there are none.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  element.hidden = !element.hasChildNodes();
}

export const quiet = (...text) => el("p", { class: "quiet" }, ...text);
export const fixed = (number, digits = 2) => number.toFixed(digits).replace("-", "−");
export const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
export const shade = (share) => ({ "--share": `${Math.round(100 * share)}%` });

// A dot joins a piece of a word to the token before it.
export function shown(token) {
  if (token === "</s>") return "end";
  if (token.startsWith(" ")) return token.slice(1) || "␣";
  return /^[\p{L}\p{N}]/u.test(token) ? `·${token}` : token;
}

export function table(headings, rows) {
  const row = (tag) => (cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  return el("table", { class: "list" }, el("thead", {}, row("th")(headings)), el("tbody", {}, rows.map(row("td"))));
}

export function answerCard(title, text, note) {
  return el("div", { class: "card" }, el("h2", {}, title), el("p", { dir: "auto" }, text), quiet(note));
}

export function showValues(form) {
  for (const slider of form.querySelectorAll("[type=range]")) {
    slider.parentElement.querySelector("output").value = slider.value;
  }
}

// Makes a group one tab stop. The arrow keys move within it, to `neighbour(item, across, down)`.
export function roving(group, selector, neighbour) {
  const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const inOrder = (item, across, down) => {
    const items = [...group.querySelectorAll(selector)];
    return items[items.indexOf(item) + across + down];
  };
  group.addEventListener("focusin", ({ target }) => {
    if (!target.matches(selector)) return;
    group.querySelectorAll(`${selector}[tabindex="0"]`).forEach((item) => (item.tabIndex = -1));
    target.tabIndex = 0;
  });
  group.addEventListener("keydown", (event) => {
    if (!moves[event.key] || !event.target.matches(selector)) return;
    event.preventDefault();
    (neighbour ?? inOrder)(event.target, ...moves[event.key])?.focus();
  });
}
