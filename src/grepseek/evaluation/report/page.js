"use strict";

const PAGE_ROWS = 100;
const index = JSON.parse(byId("index").textContent);
const packs = document.querySelectorAll("script.pack");

const entries = index.entries.map(([set, id, question, gold, outcomes]) => ({
  set, id, question, gold,
  outcomes: outcomes.map((outcome) => {
    if (!outcome) return null;
    const [position, prediction, em, f1, stop, commands, seconds] = outcome;
    return { position, prediction, em, f1, stop, commands, seconds };
  }),
}));
let shown = entries;
let chosen = 0;
let lastPack = null;

// The list

function grade(outcome) {
  if (!outcome || outcome.f1 === null) return "";
  return outcome.em ? "right" : outcome.f1 > 0 ? "partial" : "wrong";
}

function hasGrade({ outcomes }, wanted) {
  const [first, second] = outcomes;
  const paired = grade(first) && grade(second);
  switch (wanted) {
    case "flipped": return paired && first.em !== second.em;
    case "gained": return paired && !first.em && second.em;
    case "lost": return paired && first.em && !second.em;
    case "changed": return paired && first.f1 !== second.f1;
    default: return outcomes.some((outcome) => grade(outcome) === wanted);
  }
}

function searchable(entry) {
  entry.text ??= [
    entry.id, entry.question, ...entry.gold,
    ...entry.outcomes.flatMap((outcome) => (outcome ? [outcome.prediction, ...outcome.commands] : [])),
  ].join("\n").toLowerCase();
  return entry.text;
}

function applyFilters() {
  const [text, set, wanted, stop, order] = ["text", "set", "grade", "stop", "order"].map((id) => byId(id).value);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  shown = entries.filter((entry) =>
    (!set || entry.set === set) &&
    (!wanted || hasGrade(entry, wanted)) &&
    (!stop || entry.outcomes.some((outcome) => outcome?.stop === stop)) &&
    words.every((word) => searchable(entry).includes(word)));
  if (order) {
    const size = (outcome) => (order === "slowest" ? outcome?.seconds : outcome?.commands.length) ?? 0;
    const keyed = shown.map((entry) => [Math.max(...entry.outcomes.map(size)), entry]);
    shown = keyed.sort((a, b) => b[0] - a[0]).map((pair) => pair[1]);
  }
  choose(0, true);
}

function scoreMark(outcome, prefix = "") {
  return grade(outcome) ? element("span", `mark ${grade(outcome)}`, prefix + outcome.f1.toFixed(2)) : null;
}

function answerText(outcome) {
  if (!outcome) return "not asked";
  return outcome.prediction || `no answer (${outcome.stop.replaceAll("_", " ")})`;
}

const pageStart = (position) => position - (position % PAGE_ROWS);

function drawList() {
  const start = pageStart(chosen);
  const page = shown.slice(start, start + PAGE_ROWS);
  byId("list").replaceChildren(...page.map((entry, offset) => {
    const row = element("button", "",
      element("p", "", entry.question),
      element("small", "", entry.outcomes.map(answerText).join(" → ")),
      element("span", "marks", entry.outcomes.map((outcome) => scoreMark(outcome))));
    row.addEventListener("click", () => choose(start + offset));
    return row;
  }));
  const [from, to, total] = [start + 1, start + page.length, shown.length].map((n) => n.toLocaleString("en"));
  byId("count").textContent = shown.length ? `${from}–${to} of ${total}` : "none match";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_ROWS >= shown.length;
  byId("list").scrollTop = 0;
}

function choose(position, filtered = false) {
  const turned = pageStart(position) !== pageStart(chosen);
  chosen = position;
  if (filtered || turned) drawList();
  [...byId("list").children].forEach((row, offset) => row.setAttribute("aria-current", offset === chosen % PAGE_ROWS));
  drawDetail(shown[chosen]);
}

// One question

async function trajectory(position) {
  const number = Math.floor(position / index.packRows);
  if (lastPack?.number !== number) {
    const bytes = Uint8Array.from(atob(packs[number].textContent), (character) => character.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    lastPack = { number, rows: new Response(unpacked).json() };
  }
  return (await lastPack.rows)[position % index.packRows];
}

function sourcesView(sources, gold) {
  if (!Array.isArray(sources)) return null;
  const lines = sources.map((source) => {
    const { title = "", text = "", ...place } = source && typeof source === "object" ? source : { text: source };
    const where = Object.entries(place).filter(([, value]) => value !== null && typeof value !== "object");
    const label = where.map((pair) => pair.join(" ")).join(", ");
    return passage([label, String(title ?? ""), String(text ?? "")], highlighter([], gold));
  });
  return element("div", "step", element("h2", "", "Sources"),
    lines.length ? element("div", "output", lines) : element("small", "", "No passage seen holds the answer."));
}

async function sideView(entry, side) {
  const outcome = entry.outcomes[side];
  const verdict = element("div", "verdict",
    entry.outcomes.length > 1 && element("span", `badge side${side}`, "AB"[side]),
    element("b", "", answerText(outcome)),
    scoreMark(outcome, "F1 "),
    outcome?.seconds ? element("small", "", `${outcome.seconds} s`) : null);
  if (!outcome) return element("div", "", verdict);
  const { steps, error, sources } = await trajectory(outcome.position);
  return element("div", "", verdict,
    steps.map((step) => stepView(step, entry.gold)),
    error && element("p", "step remark warning", error),
    sourcesView(sources, entry.gold));
}

async function drawDetail(entry) {
  if (!entry) return byId("detail").replaceChildren();
  const sides = await Promise.all(entry.outcomes.map((_, side) => sideView(entry, side)));
  if (entry !== shown[chosen]) return;
  const gold = entry.gold.flatMap((answer) => [element("mark", "gold", answer), " "]);
  byId("detail").replaceChildren(
    element("small", "", [entry.set, entry.id].filter(Boolean).join(" · ")),
    element("h3", "", entry.question),
    element("p", "", gold.length ? element("small", "", "Gold: ") : null, gold),
    element("div", "sides", sides));
  byId("detail").scrollTop = 0;
}

byId("filters").addEventListener("input", applyFilters);
byId("previous").addEventListener("click", () => choose(pageStart(chosen) - PAGE_ROWS));
byId("next").addEventListener("click", () => choose(pageStart(chosen) + PAGE_ROWS));
byId("list").addEventListener("keydown", (event) => {
  const position = chosen + { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!shown[position]) return;
  event.preventDefault();
  choose(position);
  byId("list").children[position % PAGE_ROWS].focus();
});
applyFilters();
