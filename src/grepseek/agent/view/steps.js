"use strict";
// Text from a model or a document only ever enters a page as text nodes, through `element`.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child || child === 0) node.append(child);
  return node;
}

function highlighter(terms, gold) {
  const anyOf = (texts) => [...texts].sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)";
  // A gold answer counts as whole words only, so "no" does not light up "north".
  const letter = "[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\p{N}]";
  const pattern = new RegExp(`(?<!${letter})(${anyOf(gold.filter(Boolean))})(?!${letter})|${anyOf(terms)}`, "giu");
  return (text) => {
    const parts = [];
    let end = 0;
    for (const match of text.matchAll(pattern)) {
      parts.push(text.slice(end, match.index), element("mark", match[1] ? "gold" : "", match[0]));
      end = match.index + match[0].length;
    }
    return [...parts, text.slice(end)];
  };
}

function passage([id, title, text], highlight) {
  return element("p", "", id && element("small", "", id), title && element("b", "", highlight(title)), highlight(text));
}

function stepView(step, gold) {
  const highlight = highlighter(step.terms ?? [], gold);
  const remarks = step.malformed ? [`Malformed turn: ${step.malformed}`] : step.remarks ?? [];
  const lines = (step.passages ?? []).map((line) => passage(line, highlight));
  const empty = element("p", "", element("small", "", step.passages ? "no output" : "not run"));
  return element("div", "step",
    step.thought && element("p", "thought", step.thought),
    step.command && element("pre", "command", step.command),
    step.absence && element("p", "remark warning", step.absence),
    step.command && element("div", "output", lines.length ? lines : empty),
    remarks.map((remark) => element("p", "remark warning", remark)),
    step.answer && element("p", "", step.isProposal ? "The model proposed: " : "Answer: ", element("b", "", step.answer)));
}
