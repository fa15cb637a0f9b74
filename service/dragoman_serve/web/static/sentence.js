// The two views of one sentence: its search, and its alignment.

import { translateOne } from "./api.js";
import { withStrategy } from "./desk.js";
import { $, answerCard, el, fill, fixed, percent, quiet, shade, shown } from "./dom.js";
import { drawTree } from "./tree.js";

const nothing = () => el("div", { class: "card quiet" }, "There is no sentence to show. Type one above.");

export async function showSearch(request, signal) {
  if (!request) return fill($("rivals"), nothing()), fill($("tree"));
  const own = { beam: `This search, width ${request.beam_size}`, greedy: "This search, greedy", sampling: `This search, best of ${request.n_best} samples` };
  const searches = [
    ["Greedy", withStrategy(request, { strategy: "greedy" })],
    [own[request.strategy], { ...request, include: ["trace"] }],
    ["Width 5", withStrategy(request, { beam_size: 5 })],
  ];
  const results = await Promise.all(searches.map(([, body]) => translateOne(body, signal)));
  fill($("rivals"), results.map(({ text, score, length, finish_reason }, place) => {
    const ending = finish_reason === "eos" ? "ended on the end token" : "stopped at the cap";
    return answerCard(searches[place][0], text, `Score ${fixed(score, 3)} · ${length} tokens · ${ending}`);
  }));
  drawTree($("tree"), results[1].sentences[0].trace);
}

export async function showAlignment(request, signal) {
  if (!request) return fill($("alignment"), nothing());
  const translation = await translateOne({ ...request, include: ["tokens", "alignment"] }, signal);
  const { tokens, alignment } = translation.sentences[0], sources = alignment.source_tokens.map(shown);
  const head = el("tr", {}, el("th"), sources.map((source) => el("th", { scope: "col" }, el("span", {}, source))));
  const rows = alignment.weights.map((weights, row) => {
    const target = shown(tokens[row].token);
    const cells = weights.map((weight, column) =>
      el("td", { style: shade(Math.sqrt(weight)), title: `${target} looks at ${sources[column]}: ${percent(weight)}` }));
    return el("tr", {}, el("th", { scope: "row" }, target), cells);
  });
  const map = el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, rows));
  fill($("alignment"), el("div", { class: "card" },
    el("h2", {}, "Where the model looked"),
    quiet("Each row is a token that it wrote, and sums to 1 over the tokens that it read. Shades follow the square root. A dot joins a token to the one before."),
    el("div", { tabindex: 0, role: "region", "aria-label": "Cross-attention", style: { overflow: "auto" } }, map)));
}
