// Starts the page, switches its views, and translates again when anything changes.

import { latestOnly, setKey } from "./api.js";
import { currentRequest, loadModels } from "./desk.js";
import { $, el, roving } from "./dom.js";
import { showExample } from "./examples.js";
import { showAlignment, showSearch } from "./sentence.js";
import { translate } from "./translate.js";

const PAUSE_MS = 250; // after the last keystroke
const VIEWS = ["translate", "search", "alignment", "examples"];
const translating = latestOnly($("result"));
const details = { search: [latestOnly($("search")), showSearch], alignment: [latestOnly($("alignment")), showAlignment] };
let view, timer, loaded = false, sentences = null;

function showView(name) {
  view = VIEWS.includes(name) ? name : VIEWS[0];
  history.replaceState(null, "", `#${view}`);
  for (const each of VIEWS) {
    $(each).hidden = !loaded || each !== view;
    $(`tab-${each}`).ariaSelected = each === view;
    $(`tab-${each}`).tabIndex = each === view ? 0 : -1;
  }
  $("desk").hidden = !loaded || view === "examples";
  $("sentence-label").hidden = !details[view] || !(sentences?.length > 1);
  if (loaded && view === "examples") showExample();
  if (details[view] && sentences) {
    const [run, show] = details[view];
    run((signal) => show(sentences[$("sentence").selectedIndex], signal));
  }
}

function refresh() {
  translating(async (signal) => {
    const chosen = $("sentence").selectedIndex;
    sentences = await translate(currentRequest(), signal);
    $("sentence").replaceChildren(...sentences.map(({ text }) => el("option", {}, text.slice(0, 80))));
    $("sentence").selectedIndex = sentences[chosen] ? chosen : 0;
    showView(view);
  });
}

function start() {
  translating(async (signal) => {
    await loadModels(signal);
    loaded = $("key-form").hidden = true;
    showView(view);
    refresh();
  });
}

$("desk").addEventListener("input", ({ target }) => {
  if (target === $("sentence")) return showView(view);
  currentRequest();
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});
$("settings").addEventListener("submit", (event) => event.preventDefault());
$("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  setKey($("key").value.trim());
  start();
});
for (const name of VIEWS) {
  for (const event of ["focus", "click"]) $(`tab-${name}`).addEventListener(event, () => name !== view && showView(name));
}
roving(document.querySelector("nav"), "[role=tab]");
addEventListener("hashchange", () => showView(location.hash.slice(1)));
showView(location.hash.slice(1));
start();
