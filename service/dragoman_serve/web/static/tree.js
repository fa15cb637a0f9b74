// Draws a trace: a row for each step, a box for each hypothesis, and the selected one's next tokens.

import { el, fill, fixed, percent, quiet, roving, shade, shown, table } from "./dom.js";

const COLUMN = 74, ROW = 56, BOX_WIDTH = 68, BOX_HEIGHT = 36, GUTTER = 28, EDGE = 4;
const FATES = { kept: "Kept for the next step.", pruned: "Pruned here.", finished: "Finished here." };
const px = (pixels) => `${pixels}px`;

// Children are ordered by their parents' columns, so no edges cross.
function layOut(trace) {
  const root = { token: " start", log_prob: 0, score: 0, fate: "kept", next: trace.first, column: 0, step: 0, wins: true };
  const rows = [[root]];
  let above = [];
  trace.steps.forEach((nodes, step) => {
    above = nodes.map((node, place) => ({ ...node, step: step + 1, parent: above[node.parent] ?? root, wins: trace.winner[step] === place }));
    rows.push(above.toSorted((a, b) => a.parent.column - b.parent.column));
    rows.at(-1).forEach((node, column) => (node.column = column));
  });
  return rows;
}

const left = (node) => GUTTER + node.column * COLUMN;
const top = (node) => EDGE + node.step * ROW;
const classes = (node) => `${node.fate} ${node.wins ? "winner" : ""}`;

function edge(node) {
  const [x1, x2] = [node.parent, node].map((end) => left(end) + BOX_WIDTH / 2);
  const y1 = top(node.parent) + BOX_HEIGHT, y2 = top(node), middle = (y1 + y2) / 2;
  return el("path", { class: classes(node), d: `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}` });
}

function describe(node) {
  const path = [];
  for (let each = node; each.parent; each = each.parent) path.unshift(each.token);
  const text = path.filter((token) => token !== "</s>").join("");
  const parts = [el("h2", {}, node.parent ? `Step ${node.step}` : "The start"), el("p", { dir: "auto" }, text)];
  if (node.parent) parts.push(quiet(`Log-probability ${fixed(node.log_prob, 3)}, score ${fixed(node.score, 3)}. ${FATES[node.fate]}`));
  if (!node.next) return parts;
  const { tokens, survivors, forced } = node.next, sampled = survivors !== null;
  const meter = (share) => el("span", { class: "meter", style: shade(share) }, share ? percent(share) : "cut");
  const rows = tokens.map((each) => [shown(each.token), meter(Math.exp(each.log_prob)), sampled ? meter(each.chance) : fixed(each.log_prob)]);
  parts.push(table(["Next token", "Probability", sampled ? "After filters" : "Log p"], rows));
  if (sampled) parts.push(quiet(`Top-k and top-p leave ${survivors.toLocaleString("en")} of the tokens.`));
  if (forced) parts.push(quiet("This token was given, not chosen."));
  return parts;
}

export function drawTree(container, trace) {
  const rows = layOut(trace), last = rows.length - 1, nodeOf = new Map();
  const aside = el("aside", { class: "card", "aria-live": "polite" });
  const width = GUTTER + COLUMN * Math.max(...rows.map((row) => row.length));
  const edges = el("svg", { width, "aria-hidden": true }), canvas = el("div", { class: "canvas", style: { width: px(width) } }, edges);

  function select(node) {
    canvas.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    node.box.ariaPressed = "true";
    fill(aside, describe(node));
  }

  const layers = rows.map((row, step) => {
    const boxes = row.map((node) => {
      const style = { left: px(left(node)), top: px(top(node)), width: px(BOX_WIDTH), height: px(BOX_HEIGHT) };
      const name = node.parent ? shown(node.token) : "start";
      const choose = () => select(node), title = `${name}, step ${step}, ${node.fate}`;
      node.box = el("button", { class: `node ${classes(node)}`, style, title, tabindex: -1, onfocus: choose, onclick: choose },
        el("span", {}, name), el("span", {}, fixed(node.log_prob)));
      nodeOf.set(node.box, node);
      return node.box;
    });
    const number = el("span", { class: "quiet", style: { top: px(top(row[0]) + 9) } }, step ? String(step) : "");
    return canvas.appendChild(el("div", {}, number, boxes));
  });
  edges.append(...rows.flat().slice(1).sort((a, b) => a.wins - b.wins).map(edge));
  roving(canvas, ".node", (box, across, down) => {
    const node = nodeOf.get(box), below = rows[node.step + 1];
    if (across) return rows[node.step][node.column + across]?.box;
    return (down < 0 ? node.parent : (below?.find((child) => child.parent === node) ?? below?.[0]))?.box;
  });

  const slider = el("input", { type: "range", min: 0, max: last, value: last, "aria-label": "Step" }), count = el("output");
  const scroller = el("div", { class: "scroller" }, canvas);
  function showUpTo(step, selected = rows[step].find((node) => node.wins) ?? rows[step][0]) {
    slider.value = step;
    count.value = `Step ${step} of ${last}`;
    layers.forEach((layer, index) => (layer.hidden = index > step));
    const height = top(rows[step][0]) + BOX_HEIGHT;
    edges.setAttribute("height", height);
    canvas.style.height = px(height + EDGE);
    for (const box of nodeOf.keys()) box.tabIndex = box === selected.box ? 0 : -1;
    select(selected);
    scroller.scrollTop = top(selected);
  }
  const move = (by) => () => showUpTo(Math.min(last, Math.max(0, Number(slider.value) + by)));
  slider.addEventListener("input", move(0));
  const stepper = el("div", { class: "stepper" }, el("button", { onclick: move(-1) }, "Back"), slider, el("button", { onclick: move(1) }, "Next"), count);
  const legend = el("div", { class: "legend" }, ["winner", "kept", "pruned", "finished"].map((name) => el("span", { class: name }, name)));
  const note = quiet(`Each box has its hypothesis's log-probability. Only the best of the pruned are drawn.${trace.truncated ? " Later steps are left out." : ""}`);
  fill(container, el("div", { class: "explorer" }, el("div", { class: "card" }, el("div", { class: "bar" }, stepper, legend), scroller, note), aside));
  showUpTo(last, rows[0][0]);
}
