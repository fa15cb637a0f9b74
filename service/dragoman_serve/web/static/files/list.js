// The files, each with its progress, its download and its warnings.

import { $, el, fill, icon, iconButton, quiet } from "../core/dom.js";
import { counted } from "../core/format.js";
import { isPassing } from "../core/jobs.js";
import { inWords, jobNotice, notice } from "../core/problems.js";
import { state, watch } from "../core/store.js";
import { languageName, pairName } from "../languages/names.js";
import { explain } from "../text/warnings.js";
import { extensionOf, forgetUpload, isActive, listing, remove, save, upload } from "./documents.js";

const drawn = new Map(); // by id. A row that has not changed is kept, and so are its open warnings.

function row(name, remark, actions, ...more) {
  return el("li", { class: "card document" },
    el("span", { class: "kind", "aria-hidden": true }, extensionOf(name).slice(1, 5)),
    el("div", { class: "about" }, el("h2", {}, el("bdi", {}, name)), remark),
    el("div", { class: "actions" }, actions), more);
}

function failure(problem) {
  return el("p", { class: "invalid", role: "alert" }, inWords(problem).replace(/name (its|the) encoding with --encoding/, "choose its encoding above"));
}

function uploadRow({ id, file, problem }) {
  if (!problem) return row(file.name, quiet("Uploading…"), [], el("progress", { "aria-label": `Uploading ${file.name}` }));
  const retry = isPassing(problem) && el("button", { onclick: () => upload(file, id) }, "Retry");
  return row(file.name, failure(problem), [retry, iconButton("close", `Dismiss ${file.name}`, () => forgetUpload(id))]);
}

function warningList({ id, warnings }) {
  const items = warnings.map((each) => el("li", {}, el("b", { dir: "auto" }, each.place), " ", explain(each).text));
  return el("details", {}, el("summary", { "data-at": `${id} warnings` }, icon("warning"), `${counted(warnings.length, "place")} to check`), el("ul", { tabindex: 0, "aria-label": "Warnings" }, items));
}

function documentRow(document) {
  const { id, name, status, done, total, source, target, warnings, error, expires_at } = document;
  const pair = source ? pairName(document) : target ? `Into ${languageName(target)}` : "Translating";
  const discard = iconButton(isActive(document) ? "close" : "trash", `${isActive(document) ? "Cancel" : "Delete"} ${name}`, () => remove(document), { "data-at": id });
  if (status === "failed") return row(name, failure(error), discard);
  if (isActive(document)) {
    const stage = status === "queued" ? "Waiting its turn" : total ? `${Math.floor((100 * done) / total)}% translated` : "Reading the file";
    return row(name, quiet(`${pair} · ${stage}`), discard, el("progress", { "aria-label": `Translating ${name}`, ...(total && { max: total, value: done }) }));
  }
  const until = new Date(expires_at).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const download = el("button", { class: "primary", "aria-label": `Download ${name}`, "data-at": `${id} result`, onclick: () => save(document) }, icon("download"), "Download");
  return row(name, quiet(`${pair} · Kept until ${until}`), [download, discard], warnings.length > 0 && warningList(document));
}

function keptRow(document) {
  const content = JSON.stringify(document);
  if (drawn.get(document.id)?.content !== content) drawn.set(document.id, { content, row: documentRow(document) });
  return drawn.get(document.id).row;
}

watch(({ uploads, documents }) => [uploads, documents.value], (uploads, documents) => {
  fill($("documents"), uploads.map(uploadRow), documents?.map(keptRow));
});
watch(({ documents, fileProblem }) => [documents.problem, documents.stuck, fileProblem], (problem, stuck, fileProblem) => {
  fill($("files-problem"), jobNotice(state.documents, listing.retry) ?? (fileProblem && notice("error", inWords(fileProblem))));
});
