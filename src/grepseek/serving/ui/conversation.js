// Questions, their searches as they run, and their answers.

let lastAnswer = "";
let asking = null;

async function ask(question) {
  const exchange = new Exchange(question);
  const { signal } = (asking = new AbortController());
  byId("thread").append(exchange.node);
  drawControls();
  byId("desk").scrollTop = byId("desk").scrollHeight;
  let ending = { kind: "failure", error: "The answer broke off. The terminal that runs grepseek ui may say why." };
  try {
    for await (const event of fetchEvents("ask", { words: question, after: lastAnswer }, signal)) {
      if (event.kind === "answer" || event.kind === "failure") ending = event;
      else keepingToTheEnd(() => exchange.take(event));
    }
  } catch (error) {
    if (signal.aborted) ending = { kind: "stopped" };
    else if (!(error instanceof TypeError)) ending.error = error.message;
  }
  asking = null;
  if (exchange.node.isConnected) {
    keepingToTheEnd(() => exchange.end(ending));
    byId("announced").textContent = exchange.answer.textContent;
    if (ending.kind === "answer") lastAnswer = ending.key;
    else byId("words").value ||= question;
  }
  drawControls();
}

// Someone who has scrolled up to read is left there.
function keepingToTheEnd(change) {
  const desk = byId("desk");
  const wasAtTheEnd = desk.scrollHeight - desk.scrollTop - desk.clientHeight < 60 && !byId("results").firstChild;
  change();
  if (wasAtTheEnd) desk.scrollTop = desk.scrollHeight;
}

function drawControls() {
  if (document.activeElement === byId(asking ? "ask" : "stop")) byId("words").focus();
  byId("ask").hidden = !!asking;
  byId("stop").hidden = !asking;
  byId("save").hidden = !lastAnswer;
  byId("new").hidden = !byId("thread").firstChild;
  byId("words").placeholder = lastAnswer && followsUp ? "Search, or ask a follow-up" : "Type to search. Enter asks.";
}

class Exchange {
  constructor(question) {
    this.summary = element("summary", "", "Thinking…");
    this.steps = Object.assign(element("details", "", this.summary), { open: true });
    this.answer = element("div", "answer growing");
    this.node = element("article", "exchange", element("h3", "", question), this.steps, this.answer);
    this.searches = 0;
    this.summary.addEventListener("click", () => { this.wasToggled = true; });
    this.begin();
  }

  begin() {
    this.step = { thought: "" };
    this.steps.append(this.view = element("div"));
  }

  draw(isRunning = false) {
    const view = stepView(this.step, []);
    const output = view.querySelector(".output");
    if (output) output.tabIndex = 0;
    if (output && isRunning) output.querySelector("small").textContent = "searching…";
    this.view.replaceChildren(...(view.firstChild ? [view] : []));
  }

  take(event) {
    if (event.kind === "text") {
      this.answer.append(this.answer.firstChild ? event.text : event.text.trimStart() || document.createDocumentFragment());
    } else if (event.kind === "thought") {
      this.step.thought = (this.step.thought + event.text).trimStart();
      this.draw();
    } else if (event.kind === "again") {
      this.step = { thought: "" };
      this.answer.replaceChildren();
      this.draw();
    } else if (event.kind === "turn") {
      this.step = event;
      this.draw(true);
      if (event.command || event.malformed) this.answer.replaceChildren();
      if (event.command) this.summary.textContent = "Searching…";
      else this.begin();
    } else if (event.kind === "objection") {
      Object.assign(this.step, event);
      this.answer.replaceChildren();
      this.draw();
      this.begin();
    } else if (event.kind === "result") {
      Object.assign(this.step, event);
      this.draw();
      this.begin();
      this.searches += 1;
      this.summary.textContent = "Reading…";
    }
  }

  end(ending) {
    this.draw();
    const seconds = ending.seconds ? ` in ${ending.seconds.toFixed(1)} s` : "";
    this.summary.textContent = counted(this.searches, "search", "searches") + seconds;
    this.steps.hidden = !this.steps.querySelector(".step");
    this.answer.classList.remove("growing");
    if (ending.kind === "stopped") {
      this.answer.replaceChildren(note("", "Stopped", "The conversation goes on without this question."));
    } else if (ending.kind === "failure") {
      this.answer.replaceChildren(note("wrong", "No answer", sentence(ending.error.replace(/^no answer \(\w+\): /, ""))));
    } else {
      // The searches are all that there is to check of "the documents do not say".
      if (!this.wasToggled && !ending.isNotFound) this.steps.open = false;
      this.drawAnswer(ending);
    }
  }

  drawAnswer({ answer, isNotFound, isWithheld, sources, closest, flagged, flaggedSources, doubts, advice, unread }) {
    const citation = (number) => {
      const source = [...sources, ...flaggedSources].find((each) => each.number === number);
      const isFlagged = flagged.includes(number);
      if (!source && !isFlagged) return `[${number}]`;
      const chip = button(`cite ${isFlagged ? "wrong" : ""}`, (opener) => openEvidence(source, opener),
        `${number}${isFlagged ? " ?" : ""}`);
      chip.title = source ? source.place : "The model was never shown such a passage.";
      chip.ariaLabel = `Source ${number}${isFlagged ? ", not verified" : ""}: ${chip.title}`;
      chip.disabled = !source;
      return chip;
    };
    const nodeView = (node) => {
      if (!Array.isArray(node)) return typeof node === "number" ? citation(node) : node;
      const [tag, start] = node[0].split(" ");
      return Object.assign(element(tag, "", node.slice(1).map(nodeView)), start && { start });
    };
    const text = answer.map(nodeView);
    const heading = element("b", "", isWithheld ? "No answer" : "Not found");
    this.answer.replaceChildren(...(isNotFound || isWithheld ? [element("div", "note not-found", heading, text)] : text));
    if (doubts.length) this.node.append(note("warning", "Not verified", ...doubts));
    if (advice) this.node.append(note("", "Try a stronger model", advice));
    if (unread.length) this.node.append(note("unread", "Not read, and so not searched", ...unread));
    const passageView = (source) => button("hit", (opener) => openEvidence(source, opener),
      source.number && element("span", "cite", source.number),
      element("b", "", source.place || source.title), source.pieces
        ? element("small", "marked", source.pieces[0], element("mark", "", source.pieces[1]), source.pieces[2])
        : element("small", "", source.excerpt));
    this.node.append(closest.length
      ? element("div", "sources closest", element("b", "", "The closest passages"), closest.map(passageView))
      : element("div", "sources", sources.map(passageView)));
  }
}

async function saveConversation() {
  const { markdown } = await fetchJson("markdown", { after: lastAnswer });
  const link = Object.assign(element("a"), { download: "conversation.md" });
  link.href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function newConversation() {
  asking?.abort();
  lastAnswer = "";
  byId("thread").replaceChildren();
  byId("panel").hidden = true;
  drawControls();
  byId("words").focus();
}
