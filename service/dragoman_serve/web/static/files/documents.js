// Sends files to be translated, and follows them until they are done.

import { Problem, call, fetchFile, formOf, randomId, send } from "../core/api.js";
import { download } from "../core/dom.js";
import { inBytes } from "../core/format.js";
import { job } from "../core/jobs.js";
import { state, update, watch } from "../core/store.js";
import { chosenGlossary } from "../terms/glossaries.js";

const POLL_MS = 700;
export const listing = job("documents");
export const isActive = ({ status }) => ["queued", "running"].includes(status);
export const extensionOf = (name) => name.match(/\.[^.]+$/)?.[0].toLowerCase() ?? "";

const whole = new Map(); // finished documents by id, with the warnings that the list leaves out
const LISTED_WARNINGS = 10;

async function list(signal) {
  const { documents } = await call("documents", { signal });
  for (const { id, status, warnings } of documents) {
    const isCut = status === "done" && warnings.length >= LISTED_WARNINGS;
    if (isCut && !whole.has(id)) whole.set(id, await call(`documents/${id}`, { signal }));
  }
  return documents.map((each) => whole.get(each.id) ?? each);
}

function check({ name, size }) {
  const { file_extensions, limits } = state.service.value, refuse = (message) => new Problem(message, { status: 422 });
  if (!file_extensions.includes(extensionOf(name))) {
    const advice = { ".pdf": " Use the document that it was made from.", ".doc": " Save it as .docx.", ".rtf": " Save it as .docx.", ".xls": " Save it as .xlsx.", ".csv": " Save it as .xlsx.", ".ppt": " Save it as .pptx." };
    throw refuse(`this kind of file cannot be translated.${advice[extensionOf(name)] ?? " If it is plain prose, name it .txt."}`);
  }
  if (size > limits.max_document_bytes) throw refuse(`a file may have ${inBytes(limits.max_document_bytes)}, and this one has ${inBytes(size)}`);
}

export const forgetUpload = (id) => update({ uploads: state.uploads.filter((each) => each.id !== id) });

// The id makes it safe to send an upload again whose reply was lost.
export async function upload(file, id = randomId()) {
  const set = (problem) => update({ uploads: [{ id, file, problem }, ...state.uploads.filter((each) => each.id !== id)] });
  set(null);
  try {
    if (!state.service.value) throw new Problem("the service is not ready yet");
    check(file);
    const { source, target, encoding } = state;
    const body = formOf({ source, target, encoding, glossary_id: chosenGlossary()?.id, file });
    await send("documents", { body, headers: { "Idempotency-Key": id } });
    await listing.run(list);
    forgetUpload(id);
  } catch (problem) {
    set(problem);
  }
}

function reporting(work) {
  return async (document) => {
    update({ fileProblem: null });
    await work(document).catch((fileProblem) => update({ fileProblem }));
    listing.run(list);
  };
}

export const remove = reporting(({ id }) => send(`documents/${id}`, { method: "DELETE" }));
export const save = reporting(async ({ id, name, target }) => {
  download(await fetchFile(`documents/${id}/result`), name.replace(/(\.[^.]+)?$/, (extension) => `.${target}${extension}`));
});

watch(({ view, service }) => [view === "files" && service.value], (isShown) => isShown && listing.run(list));
watch(({ documents }) => [documents.value], (documents) => {
  if (state.view === "files" && documents?.some(isActive)) listing.run(list, { delay: POLL_MS });
});
