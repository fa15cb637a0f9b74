// The result, its alternatives, and what else the model considered at a word.

import { curlLine, latestOnly, stream, translateOne } from "./api.js";
import { languageName, limits, withStrategy } from "./desk.js";
import { $, el, fill, fixed, percent, quiet, roving, shade, shown, table } from "./dom.js";

const ALTERNATIVES = 4;
const asking = latestOnly($("considered"));
const isSpecial = (token) => /^(<.+>|__\w+__|[a-z]{3}_[A-Z][a-z]{3})$/.test(token);

// Returns a request for each sentence that the model translated.
export async function translate(request, signal) {
  const characters = [...request.text];
  const width = request.beam_size ?? (request.strategy === "sampling" ? ALTERNATIVES : 1);
  const body = { ...request, n_best: Math.min(width, ALTERNATIVES, limits.max_n_best) };
  const include = [characters.length <= limits.max_detail_characters ? "tokens" : "sentences"];
  $("count").textContent = `${characters.length.toLocaleString("en")} characters`;
  asking(async () => fill($("considered")));
  showRequest(body);
  for (const id of ["warnings", "others", "summary"]) fill($(id));
  let text = "";
  const translation = await stream({ ...body, include }, signal, (more) => {
    $("result").textContent = text += more;
  }).catch((error) => {
    if (!signal.aborted) $("result").replaceChildren();
    throw error;
  });

  const parts = [], requests = [];
  let end = 0;
  for (const sentence of translation.sentences) {
    const source = characters.slice(sentence.start, sentence.end).join("");
    const own = { ...request, text: source, source: translation.source, split_sentences: "none" };
    parts.push(characters.slice(end, sentence.start).join(""), sentenceView(sentence, own));
    if (sentence.length) requests.push(own);
    end = sentence.end;
  }
  $("result").replaceChildren(el("span", { lang: translation.target }, parts, characters.slice(end).join("")));
  $("result").querySelector(".word")?.setAttribute("tabindex", 0);
  const detected = request.source === "auto" ? `From ${languageName(translation.source)} · ` : "";
  const scores = translation.length ? `score ${fixed(translation.score, 3)} · ${translation.length} tokens` : "";
  fill($("summary"), detected + scores);
  showWarnings(translation);
  showAlternatives(translation);
  return requests;
}

function showRequest(body) {
  $("curl").textContent = curlLine(body);
  $("copy").textContent = "Copy";
  $("request").hidden = false;
}

function showWarnings({ warnings }) {
  fill($("warnings"), warnings.map(({ code, message }) => el("li", {}, el("b", {}, code.replaceAll("_", " ")), ` ${message}`)));
}

function showAlternatives(translation) {
  if (!translation.length) return;
  const rows = [translation, ...translation.alternatives].map(({ text, score, log_prob, length }) => [
    text.length > 400 ? `${text.slice(0, 400)}…` : text,
    fixed(score, 3),
    fixed(log_prob),
    String(length),
  ]);
  const hint = translation.sentences.some((sentence) => sentence.tokens)
    ? "The darker a word, the less sure the model was. Select a word to see what else it considered."
    : `Words are shaded for texts of up to ${limits.max_detail_characters} characters.`;
  fill($("others"), el("h2", {}, "Hypotheses"), table(["Text", "Score", "Log p", "Tokens"], rows), quiet(hint));
}

// The probability of each word that the model wrote: a token with a space before it starts one.
function wordChances(tokens) {
  const chances = [];
  for (const { token, log_prob } of tokens.filter(({ token }) => !isSpecial(token))) {
    if (token.startsWith(" ") || !chances.length) chances.push(1);
    chances[chances.length - 1] *= Math.exp(log_prob);
  }
  return chances;
}

function sentenceView(sentence, request) {
  if (!sentence.tokens) return sentence.text;
  const view = el("span"), chances = wordChances(sentence.tokens);
  const words = [...sentence.text.matchAll(/(\S+)(\s*)/g)];
  words.forEach(({ 1: word, 2: space, index: start }, place) => {
    // The counts differ only where a protected span holds spaces or was put back.
    const chance = chances[Math.floor((place * chances.length) / words.length)] ?? 1;
    const open = ({ target }) => consider(target, sentence.text.slice(0, start).trimEnd(), request, view);
    const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), open(event));
    const look = { class: "word", style: shade(1 - chance), title: `Probability ${percent(chance)}` };
    view.append(el("span", { ...look, role: "button", tabindex: -1, onclick: open, onkeydown }, word), space);
  });
  return view;
}

function consider(word, before, request, view) {
  $("tab-translate").click();
  $("result").querySelector("[aria-expanded]")?.removeAttribute("aria-expanded");
  word.ariaExpanded = "true";
  asking(async (signal) => {
    const probe = withStrategy(request, { strategy: "greedy", target_prefix: before, include: ["trace"] });
    const { trace } = (await translateOne(probe, signal)).sentences[0];
    const choices = [trace.first, ...trace.winner.map((place, step) => trace.steps[step][place].next)];
    const buttons = choices.find((each) => each && !each.forced).tokens.map(({ token, log_prob }) => {
      const onclick = () => pick((before + token).trimStart(), request, view, word);
      const disabled = isSpecial(token) || ["", "X"].includes(token.trim()); // X starts a stand-in
      return el("button", { onclick, disabled }, shown(token), el("span", { class: "quiet" }, percent(Math.exp(log_prob))));
    });
    const title = el("h2", {}, `Considered in place of “${word.textContent}”`);
    const close = el("button", { onclick: () => (word.focus(), word.removeAttribute("aria-expanded"), fill($("considered"))) }, "Close");
    const hint = quiet("Pick a word or a word's beginning, and the rest of the sentence is translated again.");
    fill($("considered"), el("div", { class: "bar" }, title, close), el("div", { class: "options" }, buttons), hint);
    $("considered").onkeydown = ({ key }) => key === "Escape" && close.click();
    $("considered").querySelector(".options :enabled")?.focus();
  });
}

function pick(prefix, request, view, word) {
  asking(async (signal) => {
    const body = { ...request, target_prefix: prefix };
    const translation = await translateOne({ ...body, include: ["tokens"] }, signal);
    const place = [...view.children].indexOf(word), fresh = sentenceView(translation.sentences[0], request);
    view.replaceWith(fresh);
    (fresh.children[place] ?? fresh.lastElementChild).focus();
    fill($("considered"));
    fill($("summary"), `Edited sentence: score ${fixed(translation.score, 3)}`);
    showWarnings(translation);
    showAlternatives(translation);
    showRequest(body);
  });
}

roving($("result"), ".word");
$("copy").addEventListener("click", async () => {
  getSelection().selectAllChildren($("curl"));
  try {
    await navigator.clipboard.writeText($("curl").textContent);
    $("copy").textContent = "Copied";
  } catch {
    $("copy").textContent = "Press Ctrl+C"; // the clipboard needs HTTPS or localhost
  }
});
