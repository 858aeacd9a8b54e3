import json
from dataclasses import replace

import pytest

from grepseek.runs.questions import Question
from grepseek.search.file.corpus import Corpus
from grepseek.training.data.coldstart.attempts import ColdStart
from grepseek.training.data.coldstart.labels.tutor import LabelTutor
from tests.training.coldstart.world import (
    TWO_HOPS,
    commands,
    environment,
    outputs,
    question,
    turns,
    write_corpus,
)

FILM, DIRECTOR = (f'rg -F "{name}" corpus.jsonl | head -n 3' for name in ("Salt Road", "Piet Okonkwo"))
ACCENTS = question(
    "Where was the director of the drama Harbour Lights born?",
    "Besançon",
    titles=["Zoë Marchetti", "Harbour Lights (film)"],
)


def attempt(corpus, asked, share=0.0, **rules):
    world = environment(corpus, **rules)
    return ColdStart(LabelTutor(world, 0), world, share, 0).attempt(asked)


@pytest.mark.parametrize("assist", [False, True])
@pytest.mark.parametrize(
    "metadata",
    [
        TWO_HOPS.metadata,
        {"supporting_titles": ["Piet Okonkwo", "Salt Road"]},
        {"decomposition": TWO_HOPS.metadata["decomposition"]},
        {"supporting_facts": {"title": ["Piet Okonkwo", "Salt Road", "Salt Road"], "sent_id": [0, 0, 1]}},
        {
            "question_decomposition": [
                {
                    "question": "Who directed Salt Road?",
                    "answer": "Piet Okonkwo",
                    "support_paragraph": {"title": "Salt Road"},
                },
                {
                    "question": "Where was #1 born?",
                    "answer": "Windhoek",
                    "support_paragraph": {"title": "Piet Okonkwo"},
                },
            ]
        },
    ],
)
def test_every_layout_of_labels_gives_the_chain(corpus, metadata, assist):
    row = attempt(corpus, replace(TWO_HOPS, metadata=metadata), assist=assist)
    assert commands(row) == [FILM, DIRECTOR]
    assert (row["answer"], row["reasoning"], row["mode"]) == (
        "Windhoek",
        "templated",
        "assisted" if assist else "exact",
    )
    assert all("\n" not in turn.reasoning for turn in turns(row))
    assert "Piet Okonkwo" in turns(row)[1].reasoning


@pytest.mark.parametrize(
    "metadata", [{}, {"supporting_titles": 7, "decomposition": "?"}, {"supporting_titles": ["Gone"]}]
)
def test_a_gold_alone_finds_its_hop(corpus, metadata):
    row = attempt(corpus, Question("q", "who invented the quillon", ("Edda Varnhagen",), metadata))
    assert commands(row) == ['rg -i -F "quillon" corpus.jsonl | head -n 3']
    assert "invented by Edda Varnhagen" in turns(row)[-1].reasoning


def test_a_buried_passage_gets_a_filter_and_an_escaped_name_its_plain_part(corpus):
    row = attempt(corpus, ACCENTS)
    assert commands(row) == [
        'rg -F "Harbour Lights" corpus.jsonl | rg -i -F "drama" | head -n 3',
        'rg -F "Marchetti" corpus.jsonl | head -n 3',
    ]
    assert row["answer"] == "Besançon"


@pytest.mark.parametrize("title", ["Zoe\u0308 Marchetti", "Zo&euml; Marchetti"])
def test_a_title_is_found_however_it_was_saved(corpus, title):
    asked = replace(ACCENTS, metadata={"supporting_titles": [title, "Harbour Lights (film)"]})
    assert attempt(corpus, asked)["messages"] == attempt(corpus, ACCENTS)["messages"]


def test_a_corpus_in_plain_utf8_is_searched_as_it_is(tmp_path):
    with Corpus(write_corpus(tmp_path / "corpus.jsonl", escaped=False)) as corpus:
        assert commands(attempt(corpus, ACCENTS))[1] == 'rg -F "Zoë Marchetti" corpus.jsonl | head -n 3'
        assert (
            attempt(corpus, question("東京はどの国の首都ですか", "日本", titles=["東京"]))["answer"] == "日本"
        )


def test_a_verdict_reads_both_sides_in_the_order_asked(corpus):
    steps = [("Zoë Marchetti >> country of citizenship", "French"), ("Piet Okonkwo >> country", "Namibia")]
    row = attempt(corpus, question("Are Piet Okonkwo and Zoë Marchetti compatriots?", "no", steps=steps))
    assert commands(row)[0] == DIRECTOR
    assert row["answer"] == "no"
    assert "French" in turns(row)[-1].reasoning
    assert "Namibian" in turns(row)[-1].reasoning


def test_a_choice_quotes_what_it_compares(corpus):
    titles = ["Salt Road", "Harbour Lights (film)"]
    row = attempt(
        corpus,
        question("Which film came first, Salt Road or Harbour Lights?", "Harbour Lights", titles=titles),
    )
    assert len(commands(row)) == 2
    assert "1954" in turns(row)[-1].reasoning
    assert "1967" in turns(row)[-1].reasoning


def test_it_stops_once_the_answer_is_shown(corpus):
    asked = question("In what city was Piet Okonkwo born?", "Windhoek", titles=["Piet Okonkwo", "Windhoek"])
    assert commands(attempt(corpus, asked)) == [DIRECTOR]


def test_the_conclusion_quotes_the_answer_even_after_a_confirming_search(corpus):
    titles = ["Salt Road", "Piet Okonkwo"]
    row = attempt(corpus, question("When did a Namibian born in June make Salt Road?", "1967", titles=titles))
    assert commands(row) == [FILM, DIRECTOR]
    assert "is a 1967 film" in turns(row)[-1].reasoning


def test_words_cut_from_a_phrase_become_a_filter(corpus):
    row = attempt(corpus, question("how big is walvis bay namibia", "62,000", titles=["Walvis Bay, Namibia"]))
    assert commands(row) == ['rg -i -F "walvis bay" corpus.jsonl | rg -i -F "namibia" | head -n 3']


def test_a_recovery_follows_a_search_that_was_really_empty(corpus):
    row = attempt(corpus, TWO_HOPS, share=1.0)
    assert row["recovers"]
    assert outputs(row)[0] == ""
    assert commands(row)[1:] == [FILM, DIRECTOR]
    assert "drop" in turns(row)[1].reasoning
    assert commands(attempt(corpus, TWO_HOPS, share=1.0, max_turns=3)) == [FILM, DIRECTOR]


def test_the_share_of_recoveries_is_kept_and_the_wording_varies(corpus):
    rows = [attempt(corpus, replace(TWO_HOPS, id=str(number)), share=0.3) for number in range(200)]
    assert 45 <= sum(row["recovers"] for row in rows) <= 75
    assert len({turns(row)[1].reasoning for row in rows}) >= 6


@pytest.mark.parametrize(
    ("asked", "rules", "reason"),
    [
        (question("Who made Salt Road?"), {}, "no_gold"),
        (question("Who made Salt Road?", "Ada Nobody", titles=["Salt Road"]), {}, "no_evidence"),
        (question("Is Salt Road long?", "yes"), {}, "no_evidence"),
        # The answer's own article has "city" and "Namibia", and nothing says that she was born there.
        (
            question(
                "In what city of Namibia was Lena Dorr born?", "Windhoek", titles=["Lena Dorr", "Windhoek"]
            ),
            {},
            "no_command",
        ),
        (TWO_HOPS, {"tool_max_tokens": 18}, "no_command"),
        (TWO_HOPS, {"max_turns": 2}, "too_long"),
    ],
)
def test_drops_are_named(corpus, asked, rules, reason):
    row = attempt(corpus, asked, **rules)
    assert (row["kept"], row["reason"]) == (False, reason)


def brief(corpus, asked, **rules):
    world = replace(environment(corpus, brief=True, **{"assist": True} | rules), head=1)
    row = ColdStart(LabelTutor(world, 0), world, 0, 0).attempt(asked)
    assert row["kept"], row
    return row, [turn.reasoning for turn in turns(row)]


def test_a_brief_trajectory_searches_in_plain_words_and_follows_the_bridge(corpus):
    row, reasoning = brief(corpus, TWO_HOPS)
    asked = TWO_HOPS.question
    assert commands(row) == [
        f'find "{asked[:-1]}" | head -n 1',
        'rg -i -F "Piet Okonkwo" corpus.jsonl | head -n 1',
    ]
    assert reasoning == ["Search.", f"{asked} Find Piet Okonkwo.", f"{asked} Answer: Windhoek"]


def test_a_brief_trajectory_looks_for_an_absent_name_and_then_declines(corpus):
    asked = Question("q", "Who directed Glass Harvest?", (), {"type": "unanswerable"})
    row, reasoning = brief(corpus, asked)
    assert commands(row)[1:] == ['rg -i -F "Glass Harvest" corpus.jsonl | head -n 1']
    assert (row["answer"], reasoning[-1]) == ("The documents do not say.", f"{asked.question} Not found.")
    assert json.loads(row["messages"][3]["content"])["unseen"] == "Glass Harvest"
    assert attempt(corpus, asked, assist=True)["reason"] == "no_gold"


def test_in_exact_search_a_brief_trajectory_goes_on_from_the_failed_find(corpus):
    row, _ = brief(
        corpus, question("Who directed Salt Road?", "Piet Okonkwo", titles=["Salt Road"]), assist=False
    )
    assert "No such file" in json.loads(row["messages"][3]["content"])["stderr"]
    assert commands(row)[1:] == ['rg -i -F "Salt Road" corpus.jsonl | head -n 1']


def test_a_quoted_sentence_may_end_in_a_verdict_and_is_written_once(tmp_path):
    sentence = "A frozen account cannot be reopened by its owner at any time."
    (tmp_path / "c.jsonl").write_text(json.dumps({"id": "1", "contents": f'"Accounts"\n{sentence}'}) + "\n")
    evidence = [{"id": "1", "title": "Accounts", "text": sentence, "fact": sentence}]
    asked = Question("q", "Can I reopen a frozen account?", (f"{sentence} So no.",), {"evidence": evidence})
    with Corpus(tmp_path / "c.jsonl") as corpus:
        row, reasoning = brief(corpus, asked)
    assert (row["answer"], reasoning[-1]) == (f"{sentence} So no.", f"{asked.question} Quote.")
