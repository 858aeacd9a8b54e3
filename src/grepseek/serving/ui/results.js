// The best passages for what is being typed.

const PAUSE_MS = 350;
const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
const nextSearch = oneAtATime();
let mayRerank = false;
let isPointedAt = false;

function clearResults() {
  nextSearch();
  byId("results").replaceChildren();
}

async function findAsTyped() {
  const words = byId("words").value.trim();
  if (!words) return clearResults();
  const signal = nextSearch();
  const results = byId("results");
  try {
    const first = await fetchJson("typing", { words }, signal);
    drawResults(first, words);
    if (byId("thread").firstChild) byId("form").scrollIntoView({ block: "center" });
    await pause();
    if (first.isPartial) drawResults(await fetchJson("find", { words }, signal), words);
    await pause();
    if (!mayRerank || signal.aborted || !results.querySelector(".hit")) return;
    const reranked = await fetchJson("find", { words, rerank: true }, signal).catch(() => null);
    // A list that is being used must not move.
    if (reranked && !results.querySelector(":focus, [aria-current]") && !isPointedAt) drawResults(reranked, words);
  } catch (error) {
    if (!signal.aborted) results.replaceChildren(note("wrong", "", sentence(error.message)));
  }
}

byId("results").addEventListener("pointermove", (event) => { isPointedAt ||= !!(event.movementX || event.movementY); });
byId("results").addEventListener("pointerleave", () => { isPointedAt = false; });

// A document with no title has its file's name for one, which the line below shows.
function headingOf({ title, headings, file, member }) {
  const isName = headings && (member ?? file)?.replace(/\.\w+$/, "").endsWith(title);
  return [!isName && title, headings].filter(Boolean).join(" > ");
}

function drawResults({ passages, absence, notice, isPartial }, words) {
  const hits = passages.map((found) => button("hit", (opener) => openEvidence(found, opener),
    element("b", "", headingOf(found)),
    element("small", "", found.place),
    element("span", "", found.snippet.map((text, index) => (index % 2 ? element("mark", "", text) : text)))));
  const missing = hits.length || isPartial ? absence : "No passage has any of those words.";
  const remark = (text) => element("p", "", element("small", "", text));
  byId("results").replaceChildren(...(missing ? [remark(missing)] : []), ...hits, remark(notice));
  byId("results").dataset.words = isPartial ? "" : words;
  isPointedAt = false;
}
