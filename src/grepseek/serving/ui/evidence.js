// The panel beside the answer: a document at one place, a PDF's page, or the list of files.

const nextForPanel = oneAtATime();
let openedFrom = null;

function openPanel(heading, opener) {
  if (opener && !byId("panel").contains(opener)) {
    openedFrom?.removeAttribute("aria-current");
    (openedFrom = opener).setAttribute("aria-current", "true");
  }
  byId("panel").hidden = false;
  byId("heading").textContent = heading;
  byId("heading").focus();
  byId("tools").replaceChildren();
  byId("content").replaceChildren();
}

function closePanel() {
  nextForPanel();
  byId("panel").hidden = true;
  openedFrom?.removeAttribute("aria-current");
  (openedFrom?.isConnected ? openedFrom : byId("words")).focus();
}

async function inPanel(draw) {
  const signal = nextForPanel();
  try {
    await draw(signal);
  } catch (error) {
    if (!signal.aborted) byId("content").replaceChildren(note("wrong", "", sentence(error.message)));
  }
}

// Drawing removes the button that was pressed, so the keyboard's place goes to its successor.
function setTools(...tools) {
  const pressed = [...byId("tools").children].indexOf(document.activeElement);
  byId("tools").replaceChildren(...tools);
  if (pressed >= 0) (tools[pressed]?.matches("button:enabled") ? tools[pressed] : byId("content")).focus();
}

function viewSwitch(source, page, showsPicture) {
  const views = [
    button("quiet", () => showPicture(source, page, page), "Page"),
    button("quiet", () => showText(source, 0, false), "Text"),
  ];
  views.forEach((view, index) => view.setAttribute("aria-pressed", showsPicture === !index));
  return views;
}

const whereIs = (source) => ({ file: source.file, id: String(source.id ?? ""), text: source.text ?? "" });
const asItWasRead = (source) => element("div", "passage marked", source.text);

function openEvidence(source, opener) {
  openPanel(source.file ?? (source.title || source.place || "Passage"), opener);
  if (source.file) showText(source, 0, true);
  else inPanel(() => byId("content").append(asItWasRead(source)));
}

function showText(source, shift, prefersPicture) {
  inPanel(async (signal) => {
    const found = await fetchJson("evidence", { ...whereIs(source), shift }, signal);
    byId("heading").textContent = [source.file, found.member].filter(Boolean).join(", ");
    if (found.page && prefersPicture && !found.isGone) return showPicture(source, found.page, found.page);
    setTools(...(found.page ? viewSwitch(source, found.page, false) : []));
    let above = {};
    const passages = found.passages.flatMap(({ title, headings, text, where, isCode, isMarked }) => {
      const heading = headings || title;
      const [isNew, hasMoved] = [heading !== above.heading, where !== above.where];
      above = { heading, where };
      const kind = `passage ${isCode ? "code" : ""} ${isMarked ? "marked" : ""}`;
      return [isNew && element("h3", "", heading), element("div", kind, (hasMoved || isMarked) && element("small", "", where), text)];
    });
    const step = (by, label) => button("quiet", () => { byId("content").focus(); showText(source, shift + by, false); }, label);
    byId("content").replaceChildren(element("div", "",
      found.isGone && [note("warning", "The file has changed", "It no longer has this passage:"), asItWasRead(source)],
      found.hasEarlier && step(-1, "Earlier"), passages, found.hasLater && step(1, "Later")));
    const marked = byId("content").querySelector(".marked");
    byId("content").scrollTop = marked ? marked.offsetTop - 120 : shift < 0 ? byId("content").scrollHeight : 0;
  });
}

function showPicture(source, citedPage, page) {
  inPanel(async (signal) => {
    let response;
    try {
      response = await request("picture", { ...whereIs(source), page }, signal);
    } catch (error) {
      if (signal.aborted) return;
      setTools(...viewSwitch(source, citedPage, true));
      return byId("content").replaceChildren(note("warning", "", sentence(error.message)), asItWasRead(source));
    }
    const image = Object.assign(new Image(), { alt: `Page ${page} of ${byId("heading").textContent}` });
    image.src = URL.createObjectURL(await response.blob());
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
    signal.throwIfAborted();
    const pages = Number(response.headers.get("Page-Count"));
    const turn = (to, label) =>
      Object.assign(button("quiet", () => showPicture(source, citedPage, to), label), { disabled: to < 1 || to > pages });
    const zoom = button("quiet", () => {
      zoom.setAttribute("aria-pressed", image.classList.toggle("large"));
      showMark();
    }, "Zoom");
    const showMark = () => { byId("content").scrollTop = Number(response.headers.get("Mark-Top")) * image.height - 140; };
    setTools(...viewSwitch(source, citedPage, true), zoom, element("span", "gap"),
      turn(page - 1, "Previous"), element("small", "", `${page} of ${pages}`), turn(page + 1, "Next"));
    byId("content").replaceChildren(image);
    showMark();
  });
}

function openFiles(opener) {
  openPanel("Files", opener);
  const filter = Object.assign(element("input"), { placeholder: "Filter by name", ariaLabel: "Filter by name" });
  const draw = () => inPanel(async (signal) => {
    const lists = await fetchJson("files", { words: filter.value }, signal);
    const parts = Object.entries({ unread: "Not read", partly: "Read in part", read: "Read" }).flatMap(([kind, name]) => {
      const { count, first } = lists[kind];
      const rows = first.map(([file, cause]) => {
        const label = [file, cause && element("small", "", sentence(cause))];
        return kind === "unread" ? element("p", "file", label) : button("file", () => openEvidence({ file }), label);
      });
      const more = count > first.length && element("small", "", `and ${(count - first.length).toLocaleString("en")} more`);
      return count ? [element("h3", "", `${name}: ${counted(count, "file")}`), ...rows, more] : [];
    });
    byId("content").replaceChildren(element("div", "", parts.length ? parts : "No file has such a name.",
      element("h3", "", element("small", "", "Hidden files, and those that .gitignore or .ignore names, are left out."))));
  });
  filter.addEventListener("input", draw);
  setTools(filter);
  draw();
}
