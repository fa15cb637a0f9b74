// The worked examples. The service searches them; the checks are made here.

import { call, latestOnly } from "./api.js";
import { $, answerCard, el, fill, fixed, quiet, showValues } from "./dom.js";
import { drawTree } from "./tree.js";

const EXAMPLES = {
  ab: { width: 2, story: "Three steps, each A or B. Greedy takes the likelier first step, and misses the best whole. Edit the chance of A after each prefix:" },
  negation: { width: 3, story: "After “i”, “speak” leads “do” by 0.1. Greedy takes it and loses the “not”; a beam keeps both until the rest decides." },
  cat: { width: 3, story: "Every token lowers the log-probability, so with no penalty the short sentence wins. Move α to 0.7." },
};
const CLOSE = 1e-6;
const form = $("example"), searching = latestOnly($("examples"));
const product = (numbers) => numbers.reduce((a, b) => a * b, 1);

function showVerdict({ beam, greedy, optimum }) {
  const logOfProduct = Math.log(product(beam.probabilities));
  const checks = [
    [beam.score >= greedy.score - CLOSE, `beam ≥ greedy (${fixed(beam.score, 3)}, ${fixed(greedy.score, 3)})`],
    [Math.abs(beam.score - optimum.score) < CLOSE, `beam = optimum (${fixed(beam.score, 3)}, ${fixed(optimum.score, 3)})`],
    [Math.abs(beam.log_prob - logOfProduct) < CLOSE, `sum of logs = log of product (${fixed(beam.log_prob, 3)}, ${fixed(logOfProduct, 3)})`],
  ];
  const failed = checks.filter(([holds]) => !holds).length;
  $("verdict").className = `card ${failed ? "fail" : "pass"}`;
  fill($("verdict"),
    el("h2", {}, failed ? `${failed} of 3 checks ${failed > 1 ? "fail" : "fails"}` : "All 3 checks hold"),
    el("ul", {}, checks.map(([holds, text]) => el("li", { class: holds ? "" : "fail" }, `${holds ? "✓" : "✗"} ${text}`))),
    quiet("The first two are not guaranteed in general: a beam can prune the best path, and even the greedy one."));
}

export function showExample() {
  showValues(form);
  const inputs = [...$("chances").querySelectorAll("input")], name = form.table.value;
  $("story").textContent = EXAMPLES[name].story;
  $("chances").hidden = name !== "ab";
  const body = {
    name,
    beam_size: Number(form.beam_size.value),
    length_penalty: Number(form.length_penalty.value),
    keep_worst: form.keep_worst.checked,
    chances: name === "ab" ? Object.fromEntries(inputs.map((input) => [input.dataset.prefix, Number(input.value)])) : {},
  };
  searching(async (signal) => {
    const worked = await call("examples", body, signal);
    if (!inputs.length) {
      $("chances").append(...Object.entries(worked.chances).map(([prefix, value]) =>
        el("label", {}, prefix ? `After ${prefix}` : "First", el("input", { type: "number", min: 0, max: 1, step: 0.05, value, "data-prefix": prefix }))));
    }
    const titles = { greedy: "Greedy", beam: `Beam, width ${body.beam_size}`, optimum: "Exhaustive optimum" };
    fill($("answers"), Object.entries(titles).map(([key, title]) => {
      const { text, score, log_prob, probabilities } = worked[key];
      return answerCard(title, text, `p = ${product(probabilities).toPrecision(3)} · log ${fixed(log_prob, 3)} · score ${fixed(score, 3)}`);
    }));
    showVerdict(worked);
    drawTree($("example-tree"), worked.trace);
  });
}

function reset() {
  form.beam_size.value = EXAMPLES[form.table.value].width;
  form.length_penalty.value = 0;
}

reset();
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target === form.table) reset();
  showExample();
});
