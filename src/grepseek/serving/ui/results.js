// The best passages for what is being typed.

const RERANK_AFTER_MS = 700;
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
    drawResults(await fetchJson("find", { words }, signal), words);
    if (byId("thread").firstChild) byId("form").scrollIntoView({ block: "center" });
    await new Promise((resolve) => setTimeout(resolve, RERANK_AFTER_MS));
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
function headingOf({ title, headings, file }) {
  const isName = headings && file?.replace(/\.\w+$/, "").endsWith(title);
  return [!isName && title, headings].filter(Boolean).join(" > ");
}

function drawResults({ passages, notice }, words) {
  const hits = passages.map((found) => button("hit", (opener) => openEvidence(found, opener),
    element("b", "", headingOf(found)),
    element("small", "", found.place),
    element("span", "", found.snippet.map((text, index) => (index % 2 ? element("mark", "", text) : text)))));
  const remark = notice || (hits.length ? "" : "No passage has any of those words.");
  byId("results").replaceChildren(...hits, ...(remark ? [element("p", "", element("small", "", remark))] : []));
  byId("results").dataset.words = words;
  isPointedAt = false;
}
