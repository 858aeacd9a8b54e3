"""A small corpus in wiki-18's format, and ways to run and read a cold start on it."""

import json

from grepseek.models.formats.wire import parse_turn
from grepseek.models.settings import Settings
from grepseek.runs.questions import Question
from grepseek.search.users_searcher import as_corpus
from grepseek.training.data.coldstart.searches import TutorEnvironment

PASSAGES = [
    *((f"Festival {n}", f"The festival showed Harbour Lights in its season number {n}.") for n in range(6)),
    ("Harbour Lights (film)", "Harbour Lights is a 1954 drama film directed by Zoë Marchetti."),
    ("Zoë Marchetti", "Zoë Marchetti (born 3 May 1921 in Besançon) was a French director."),
    ("Besançon", "Besançon is a city on the river Doubs."),
    ("Salt Road", "Salt Road is a 1967 film directed by Piet Okonkwo."),
    ("Piet Okonkwo", "Piet Okonkwo (born 9 June 1930 in Windhoek) is a Namibian director."),
    ("Windhoek", "Windhoek is the capital city of Namibia."),
    ("Quillon", "A quillon is the crossguard of a sword. It was invented by Edda Varnhagen."),
    ("Lena Dorr", "Lena Dorr is a sculptor from Namibia."),
    ("東京", "東京は日本の首都です。"),
    ("Walvis Bay, Namibia", "It is a port of 62,000 people."),
]


def write_corpus(path, *, escaped=True):
    with path.open("w", encoding="utf-8") as file:
        for number, (title, text) in enumerate(PASSAGES, 1900):
            heading = f'"{title}"' if " " in title else title
            record = {"id": str(number), "contents": f"{heading}\n{text}"}
            file.write(json.dumps(record, ensure_ascii=escaped) + "\n")
    return path


def environment(corpus, head=3, **rules):
    return TutorEnvironment(as_corpus(corpus), Settings(system_prompt="Search, then answer.", **rules), head)


def question(text, *golds, id="q", titles=(), steps=(), **metadata):
    decomposition = [{"question": asked, "answer": answer} for asked, answer in steps]
    return Question(
        id, text, golds, {"supporting_titles": list(titles), "decomposition": decomposition, **metadata}
    )


TWO_HOPS = question(
    "Where was the director of Salt Road born?",
    "Windhoek",
    titles=["Salt Road", "Piet Okonkwo"],
    steps=[("Salt Road >> director", "Piet Okonkwo"), ("#1 >> place of birth", "Windhoek")],
)


def turns(row):
    return [parse_turn(message["content"]) for message in row["messages"] if message["role"] == "assistant"]


def commands(row):
    return [turn.command for turn in turns(row) if turn.command]


def outputs(row):
    return [
        json.loads(message["content"])["stdout"] for message in row["messages"] if message["role"] == "tool"
    ]
