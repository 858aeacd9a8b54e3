"""Documents about invented mills and their builders, and a scripted teacher that can read them."""

import json
import re

MILLS = [
    f"{first}{last} Mill"
    for first in ("Ash", "Brack", "Cold", "Dun", "Elm")
    for last in "by ford wick ton".split()
]
BUILDERS = [
    f"{first} {last}"
    for first in "Ada Bram Cora Dirk Edda".split()
    for last in "Quill Rask Soll Tarn".split()
]
YEARS = {name: 1700 + number for number, name in enumerate(MILLS + BUILDERS)}


def write_documents(folder):
    folder.mkdir()
    for mill, builder in zip(MILLS, BUILDERS, strict=True):
        texts = {
            mill: f"{mill} grinds barley beside a slow stream and was founded in {YEARS[mill]} by {builder}.",
            builder: f"{builder} trained as a millwright in the north and died in {YEARS[builder]}.",
        }
        for title, text in texts.items():
            (folder / f"{title}.md").write_text(f"# {title}\n\n{text}\n")
    return folder


def _named(text):
    return sorted((name for name in YEARS if name in text), key=text.index)


def _read(passages, question):
    names = _named(question)
    if question.startswith("Which"):
        return min(names, key=YEARS.get)
    if "builder of" in question:
        builder = BUILDERS[MILLS.index(names[0])]
        return builder if question.startswith("Who") else str(YEARS[builder])
    return str(YEARS[names[0]]) if names[0] in passages else ""


def honest(messages):
    task = messages[-1]["content"]
    if asked := re.search(r'\nAsk ".*" about (.*)\.$', task):
        verb = "start work" if asked[1] in MILLS else "pass away"
        reply = {"question": f"When did {asked[1]} {verb}?", "answer": str(YEARS[asked[1]])}
    elif "\nQuestion: " in task:
        reply = {"answer": _read(*task.split("\nQuestion: "))}
    elif described := re.search(r"\nWhat is X to (.*)\?$", task):
        reply = {"description": f"The builder of {described[1]}"}
    elif len(names := _named(task)) == 2:
        reply = {
            "question": f"Which came first, {names[0]} or {names[1]}?",
            "answer": min(names, key=YEARS.get),
        }
    else:
        reply = {"name": f"Zorn{task.split()[0].lower()} Xav{task.split()[1].lower()}"}
    return json.dumps(reply)
