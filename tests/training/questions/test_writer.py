"""Each reason to drop a question, from a teacher whose replies are given in order."""

import json

import pytest

from grepseek.search.file.corpus import Corpus
from grepseek.text.passage import Passage
from grepseek.training.data.lookups import PassageLookup
from grepseek.training.data.outcome import Dropped
from grepseek.training.data.questions.checks import KeptQuestions, checked_answer, is_same_answer, wordings
from grepseek.training.data.questions.drawing import Draw, QuestionKind
from grepseek.training.data.questions.source_text import Excerpt, excerpts_of
from grepseek.training.data.questions.writer import QuestionWriter
from grepseek.training.data.teacher import Teacher
from tests.scripted import ScriptedModel
from tests.training.coldstart.world import write_corpus


def excerpt(title, text):
    return Excerpt(Passage(text, title), text)


FILM = excerpt(
    "Salt Road", "Salt Road is a 1967 film that was shot on a small budget by Piet Okonkwo in Lagos."
)
DIRECTOR = excerpt("Piet Okonkwo", "Piet Okonkwo (born 9 June 1930 in Windhoek, Namibia) worked in Lagos.")
OTHER_FILM = excerpt("Harbour Lights", "Harbour Lights is a 1954 film by Zoë Marchetti.")
EVIDENCE = {
    QuestionKind.SINGLE: (FILM,),
    QuestionKind.BRIDGE: (FILM, DIRECTOR),
    QuestionKind.COMPARISON: (FILM, OTHER_FILM),
    QuestionKind.UNANSWERABLE: (FILM,),
}


def qa(question, answer):
    return {"question": question, "answer": answer}


def read(*answers):
    return [{"answer": answer} for answer in answers]


WHEN = qa("When did Salt Road come out?", "1967")
BORN = qa("Where was Piet Okonkwo born?", "Windhoek, Namibia")
MAKER = {"description": "the maker of Salt Road"}
FIRST = qa("Which is older, Salt Road or Harbour Lights?", "Harbour Lights")


@pytest.fixture
def write(tmp_path):
    with Corpus(write_corpus(tmp_path / "corpus.jsonl")) as corpus:

        def run(kind, *replies):
            waiting = list(replies)
            run.model = ScriptedModel(lambda _: json.dumps(waiting.pop(0)))
            draw = Draw("1", kind, "train", EVIDENCE[kind], "Piet Okonkwo")
            return QuestionWriter(Teacher([run.model]), PassageLookup(corpus), draw, []).write()

        yield run


@pytest.mark.parametrize(
    ("kind", "replies", "flaw"),
    [
        ("single", [qa("Tell me about Salt Road.", "1967")], "not_a_question"),
        ("single", [qa("When was the film made?", "1967")], "needs_context"),
        ("single", [qa("According to the passage, when was Salt Road made?", "1967")], "needs_context"),
        ("single", [qa("When did he make Salt Road?", "1967")], "needs_context"),
        ("single", [qa("What is Salt Road?", "film")], "needs_context"),
        ("single", [qa("When did Salt Road win at Cannes?", "1967")], "ungrounded"),
        ("single", [qa("When did Salt Road come out?", "1968")], "ungrounded"),
        ("single", [qa("When did the 1967 film Salt Road come out?", "1967")], "gives_answer"),
        (
            "single",
            [qa("Salt Road is a 1967 film that was shot on a small budget by whom?", "Piet Okonkwo")],
            "copies_passage",
        ),
        ("single", [WHEN, *read("1954")], "reading_differs"),
        ("single", [WHEN, *read("")], "reading_differs"),
        ("bridge", [qa("Where did Piet Okonkwo work?", "Lagos")], "one_passage_suffices"),
        ("bridge", [BORN, {"description": "Okonkwo, who made Salt Road"}], "gives_bridge"),
        ("bridge", [BORN, {"description": "the maker"}], "needs_context"),
        ("bridge", [BORN, MAKER, *read("Lagos")], "reading_differs"),
        ("bridge", [BORN, MAKER, *read("Piet Okonkwo", "Lagos")], "reading_differs"),
        ("comparison", [WHEN, *read("1990")], "ungrounded"),
        ("comparison", [WHEN, *read("1954"), qa("Is Salt Road the older?", "no")], "needs_context"),
        ("comparison", [WHEN, *read("1954"), FIRST | {"answer": "yes"}], "ungrounded"),
        ("comparison", [WHEN, *read("1954"), FIRST, *read("Harbour Lights", "Salt Road")], "reading_differs"),
        ("unanswerable", [WHEN, {"name": "Harbour Lights"}], "answerable"),
        ("unanswerable", [WHEN, {"name": "Besançon"}], "answerable"),
        ("unanswerable", [WHEN, {"name": "Salt Road Redux"}], "answerable"),
    ],
)
def test_a_flaw_is_named(write, kind, replies, flaw):
    with pytest.raises(Dropped) as raised:
        write(QuestionKind(kind), *replies)
    assert raised.value.reason == flaw


def test_a_bridge_is_hidden_from_the_teacher_and_the_reader_is_told_no_answer(write):
    made = write(QuestionKind.BRIDGE, BORN, MAKER, *read("Piet Okonkwo", "Windhoek"))
    assert made.question == "Where was the maker of Salt Road born?"
    assert made.answers == ["Windhoek", "Windhoek, Namibia"]
    assert "Okonkwo" not in json.dumps(write.model.conversations[1])
    assert (
        write.model.conversations[3][-1]["content"]
        == f"{FILM.shown}\n{DIRECTOR.shown}\nQuestion: {made.question}"
    )


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("1874", "in 1874", True),
        ("Askby", "Askby, Troms, Norway", True),
        ("Okonkwo", "Piet Okonkwo (born 1930)", True),
        ("1,000", "1000", True),
        ("supported", "not supported", False),
        ("days", "30 days", False),
        ("Springfield, Ohio", "Springfield, Illinois", False),
        ("TCP", "TCP, UDP, and ICMP", False),
    ],
)
def test_two_readings_agree_only_if_they_mean_the_same(first, second, same):
    assert is_same_answer(first, second, "Where?") == is_same_answer(second, first, "Where?") == same


def test_a_part_of_the_answer_is_never_a_gold_answer(write):
    for items in ("TCP, UDP", "Ada, Bram and Cora", "Ada, Bram, and Cora", "June 9, 1930"):
        assert wordings(items, "Where?") == [items]
    for items in ("Earth, Wind & Fire", "Paris (France) and Rome (Italy)"):
        assert wordings(items, "Where?") == [items]
    assert wordings("Python, Java, Ruby", "Which languages does it support?") == ["Python, Java, Ruby"]
    made = write(QuestionKind.SINGLE, qa("Who made Salt Road?", "Okonkwo"), *read("Piet Okonkwo"))
    assert made.answers == ["Piet Okonkwo"]
    for part in ("5 GB", "holds 1"):
        with pytest.raises(Dropped, match="does not have"):
            checked_answer(part, "What is the size?", excerpt("Disk", "It holds 1.5 GB."))


def test_a_near_copy_of_a_kept_question_is_refused():
    asked = KeptQuestions()
    asked.add("1", "Who directed the film Salt Road?")
    asked.add("2", "Who directed the film Harbour Lights?")
    asked.add("3", "When was the film Salt Road released?")
    with pytest.raises(Dropped, match="much like"):
        asked.add("4", "Who was the director of the film Salt Road?")


def test_excerpts_are_whole_sentences_and_never_a_listing():
    first = "Dr. Ada Quill built the mill in 1.5 years, with a crew from the next valley."
    second = "It was rebuilt after the great flood."
    assert [each.text for each in excerpts_of(Passage(f"{first} {second}"))] == [first, second]
    assert excerpts_of(Passage('{ "a": [ 1, 2 ], "b": { "c": [ 3 ] }, "d": 4 }')) == []
