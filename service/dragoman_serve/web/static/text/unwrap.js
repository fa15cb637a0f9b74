// Joins the lines of hard-wrapped paragraphs, and leaves lists, addresses and signatures alone.
// This is the rule of the library's `documents/wrapping.py`, which explains it. A test compares the two.

const NARROWEST = 40, WIDEST = 120, USUAL_NARROWEST = 60, USUAL_WIDEST = 80; // columns
const FULL = 0.85, FULL_BEFORE_LOWER_CASE = 0.6; // of the margin

const LEAD = /^[ \t]*(?:>[ \t]*)*/;
const STARTS_AN_ITEM = /^(?:(?:[-*+•–—#]+|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)|(?:\d{1,3}\.)+\d{0,2}(?= \p{Lu})|(?:\d{1,3}|[a-z])\.) |(?:From|To|Cc|Bcc|Subject|Date|Sent):)/u;
const TABLE = /\t| {3}|^\|/;
const ENDS_A_SENTENCE = /[\p{Sentence_Terminal}…:;]["'”“’»«)\]」]{0,3}$/u;
const ENDS_IN_AN_ABBREVIATION = /[ (](?:Mrs?|Ms|Dr|Prof|e\.g|i\.e|z\. ?B|bzw|vs)\.$/;
const SENTENCE_ENDS_WITHIN = /\p{Ll}{4}[.!?] +\p{Lu}|[。！？]./u;
const STARTS_IN_LOWER_CASE = /^["'“„‘(]?\p{Ll}[\p{Ll}'’-]*[.,;:!?"”“)]*(?: |$)/u;
const STARTS_A_SENTENCE = /^(?:The|This|We|It|An?|In|Our|Der|Die|Das|Wir|Les?|La|El) /;
const ENDS_IN_A_SMALL_WORD = / \p{Ll}{1,3}$/u;
const HAS_AN_ORDINARY_WORD = / \p{Ll}{4}| \p{Ll}+\P{L}*$/u;
const ENDS_IN_A_HYPHEN = /\p{L}-$/u;
const UNBREAKABLE = /[!-~]{40}/;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\u30fc\uff01-\uff60]/u;

const widthOf = (text) => [...text].reduce((sum, each) => sum + (UNSPACED.test(each) || /\p{sc=Hangul}/u.test(each) ? 2 : 1), 0);

function parse(whole) {
  const lead = whole.match(LEAD)[0], text = whole.slice(lead.length).trimEnd(), characters = [...text];
  return {
    whole, lead, text,
    width: widthOf(lead + text),
    depth: lead.split(">").length,
    startsUnspaced: UNSPACED.test(characters[0] ?? ""),
    endsUnspaced: UNSPACED.test(characters.at(-1) ?? ""),
    isProse: /\p{L}/u.test(text) && !TABLE.test(text),
    endsASentence: ENDS_A_SENTENCE.test(text) && !ENDS_IN_AN_ABBREVIATION.test(text),
    startsInLowerCase: STARTS_IN_LOWER_CASE.test(text),
    isNoName: HAS_AN_ORDINARY_WORD.test(text) || !/\p{Ll}/u.test(text),
  };
}

// Each line joins the group of the one above, or starts a new group.
function grouped(lines, joins) {
  const groups = [];
  for (const line of lines) {
    const group = groups.at(-1);
    if (group && joins(group.at(-1), line, group)) group.push(line);
    else groups.push([line]);
  }
  return groups;
}

const mayFollow = (above, line) => above.depth === line.depth && above.isProse && line.isProse && !STARTS_AN_ITEM.test(line.text);
const reach = (above, line) => above.width + 1 + (line.startsUnspaced ? 2 : widthOf(line.text.split(" ")[0]));

function breaksASentence(above, line, linesInRun, margin) {
  if (reach(above, line) <= margin || STARTS_A_SENTENCE.test(line.text)) return false;
  if (ENDS_IN_A_SMALL_WORD.test(above.text) || SENTENCE_ENDS_WITHIN.test(above.text)) return true;
  return ((above.width >= USUAL_NARROWEST && above.width <= USUAL_WIDEST) || linesInRun > 2) && (line.isNoName || !line.text.includes(" "));
}

function isWrapped(run, { margin, isMostlyOpen, hasCapitals }) {
  const [first, ...rest] = run;
  if (STARTS_AN_ITEM.test(first.text) && rest[0].lead.length > first.lead.length) return true;
  if (!run.at(-1).endsASentence && !run.some(({ text }) => SENTENCE_ENDS_WITHIN.test(text))) {
    return rest.every((line) => line.startsInLowerCase) && run.length > 2 && !first.startsInLowerCase;
  }
  if (hasCapitals && rest.some((line) => line.startsInLowerCase)) return true;
  return isMostlyOpen && rest.some((line, place) => breaksASentence(run[place], line, run.length, margin));
}

function paragraphsOf(lines) {
  const margin = lines.reduce((widest, { text, width }) => (UNBREAKABLE.test(text) ? widest : Math.max(widest, width)), NARROWEST);
  if (margin > WIDEST) return lines.map((line) => [line]);
  const isMostlyOpen = 2 * lines.slice(0, -1).filter((line) => line.endsASentence).length < lines.length - 1;
  const block = { margin, isMostlyOpen, hasCapitals: lines.some(({ text }) => /\p{Lu}/u.test(text)) };
  const runs = grouped(lines, (above, line, run) => {
    const isFull = reach(above, line) > FULL * margin || (line.startsInLowerCase && above.width > FULL_BEFORE_LOWER_CASE * margin);
    return !above.endsASentence && isFull && (run.length === 1 || above.lead === line.lead);
  });
  const paragraphs = [];
  let above = null, aboveIsWrapped = false;
  for (const run of runs) {
    const runIsWrapped = run.length > 1 && isWrapped(run, block), isSentence = run.at(-1).endsASentence && run[0].isNoName;
    const joins = above && (runIsWrapped || (aboveIsWrapped && isSentence))
      && above.endsASentence && above.lead === run[0].lead && reach(above, run[0]) > margin;
    if (joins) paragraphs.at(-1).push(...run);
    else paragraphs.push(...(runIsWrapped ? [run] : run.map((line) => [line])));
    [above, aboveIsWrapped] = [run.at(-1), joins || runIsWrapped];
  }
  return paragraphs;
}

function joined(lines) {
  if (lines.length === 1) return lines[0].whole;
  const gap = (above, line) => ((above.endsUnspaced && line.startsUnspaced) || ENDS_IN_A_HYPHEN.test(above.text) ? "" : " ");
  return lines.map((line, place) => (place ? gap(lines[place - 1], line) : line.lead) + line.text).join("");
}

export const unwrap = (text) => grouped(text.split("\n").map(parse), mayFollow).flatMap(paragraphsOf).map(joined).join("\n");
