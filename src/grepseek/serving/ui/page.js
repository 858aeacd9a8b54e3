// What the page says of the corpus and the model, and its keys.

let followsUp = false;
let lastStatus = "";

function drawStatus({ corpus, reading, files, model, rerank }) {
  document.title = `${corpus} · GrepSeek`;
  byId("corpus").textContent = corpus;
  byId("files").hidden = !files;
  byId("files").replaceChildren(element("span", "", files && counted(files.read, "file"),
    files?.problems > 0 && element("span", "warning", ` · ${files.problems.toLocaleString("en")} not read in full`)));
  byId("reading").hidden = !reading;
  const [bar, label] = byId("reading").children;
  if (reading?.total) Object.assign(bar, { max: reading.total, value: reading.done });
  label.textContent = reading?.total ? `Read ${reading.done.toLocaleString("en")} of ${counted(reading.total, "file")}` : "Opening…";
  byId("model").replaceChildren(element("span", "", aboutModel(model, reading)));
  [mayRerank, followsUp] = [rerank, model?.followsUp];
  drawControls();
}

function aboutModel(model, reading) {
  if (!model) return reading ? "" : "The model is loading. Typing searches meanwhile.";
  if (model.error) return element("span", "warning", `Typing searches, but there is no model to ask: ${sentence(model.error)}`);
  return [
    element("b", "", model.name), " answers. ", element("span", model.leaves ? "warning" : "", model.route),
    model.isTiny ? " This tiny model can only quote: choose a stronger one with --model." : "",
    model.followsUp ? "" : " It takes each question on its own.",
  ];
}

function showTrouble(error) {
  byId("trouble").hidden = !error;
  byId("trouble").textContent = error ? sentence(error.message) : "";
}

async function followStatus() {
  let isSettled = true;
  try {
    const status = await fetchJson("status");
    isSettled = status.model && !status.reading;
    if (JSON.stringify(status) !== lastStatus) drawStatus(status);
    lastStatus = JSON.stringify(status);
    showTrouble(null);
  } catch (error) {
    showTrouble(error);
  }
  setTimeout(followStatus, isSettled ? 1000 : 250);
}

function moveAmongResults(event) {
  const stops = [byId("words"), ...byId("results").querySelectorAll(".hit")];
  const from = stops.indexOf(event.target);
  const next = stops[from + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (from < 0 || !next) return;
  event.preventDefault();
  next.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") {
    if (!byId("panel").hidden) closePanel();
    else asking?.abort();
  } else if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    byId("words").focus();
  } else {
    moveAmongResults(event);
  }
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const question = byId("words").value.trim();
  if (!question || asking) return;
  byId("words").value = "";
  clearResults();
  ask(question);
});
byId("words").addEventListener("input", findAsTyped);
byId("stop").addEventListener("click", () => asking?.abort());
byId("new").addEventListener("click", newConversation);
byId("save").addEventListener("click", () => saveConversation().catch((error) =>
  byId("thread").append(note("wrong", "Not saved", sentence(error.message)))));
byId("files").addEventListener("click", () => openFiles(byId("files")));
byId("close").addEventListener("click", closePanel);
window.addEventListener("hashchange", () => location.reload());

drawControls();
enter().catch(() => { secret = localStorage.getItem("secret") ?? ""; }).then(followStatus);
