// The list of glossaries, and the making of a new one.

import { formDialog } from "../core/dialog.js";
import { $, el, fill, offer } from "../core/dom.js";
import { counted } from "../core/format.js";
import { jobNotice } from "../core/problems.js";
import { state, update, watch } from "../core/store.js";
import { ENCODINGS } from "../files/encodings.js";
import { byName, pairName } from "../languages/names.js";
import { knownSource, sources, targetsOf } from "../languages/pairs.js";
import { allGlossaries, createGlossary, listing } from "./glossaries.js";

const edit = (id, guessedEncoding) => update({ edited: { id, dictionary: 0, filter: "", guessedEncoding }, editProblem: null });

// The one that was opened, or else the one in use, or else the first.
export function editedGlossary() {
  const withId = (wanted) => allGlossaries().find(({ id }) => id === wanted);
  const glossary = withId(state.edited.id) ?? withId(state.glossaryId) ?? allGlossaries()[0];
  return glossary && { ...glossary, ...glossary.dictionaries[state.edited.dictionary] };
}

watch(({ glossaries }) => [glossaries.value, editedGlossary()?.id], (glossaries, editedId) => {
  $("shelf").hidden = $("editor").hidden = !editedId;
  $("no-glossary").hidden = glossaries?.length !== 0;
  fill($("glossary-list"), allGlossaries().map((glossary) => {
    const { id, name, entry_count } = glossary;
    return el("li", {}, el("button", { "aria-current": id === editedId, "data-at": id, onclick: () => edit(id) },
      el("bdi", {}, name), el("span", { class: "quiet" }, `${pairName(glossary)} · ${counted(entry_count, "term")}`)));
  }));
});
watch(({ glossaries }) => [glossaries.problem, glossaries.stuck], () => fill($("glossaries-problem"), jobNotice(state.glossaries, listing.retry)));

const open = formDialog($("glossary-dialog"), async ({ name, source, target, file, encoding }) => {
  const content = file.files[0] ? { file: file.files[0], encoding: encoding.value } : { entries: {} };
  const { id, guessed_encoding } = await createGlossary({ name: name.value.trim(), source: source.value, target: target.value, ...content });
  edit(id, guessed_encoding);
  update({ glossaryId: id });
});

function offerTargets({ source, target }) {
  offer(target, byName(targetsOf(source.value)), target.value || state.target);
}

for (const id of ["new-glossary", "first-glossary"]) {
  $(id).addEventListener("click", () => {
    const fields = open();
    offer(fields.source, byName(sources()), knownSource() || sources().find((tag) => tag === "en"));
    fields.target.replaceChildren();
    offerTargets(fields);
    offer(fields.encoding, ENCODINGS);
    $("glossary-encoding").hidden = true;
  });
}
$("glossary-dialog").addEventListener("change", ({ target }) => {
  const fields = target.form.elements, [file] = fields.file.files;
  if (target === fields.source) offerTargets(fields);
  if (target === fields.file) fields.name.value ||= file?.name.replace(/\.\w+$/, "") ?? "";
  $("glossary-encoding").hidden = !file;
});
