import json
import threading

import pytest

from grepseek import Agent, ServerModel, Trajectory, open_corpus
from grepseek.agent.evidence.citations import check_citations
from tests.scripted import ScriptedModel, ScriptedServer, call, native

pytestmark = pytest.mark.usefixtures("no_opening_search")

SHOWN = {
    1: {"number": 1, "title": "Lease", "text": "The rent is €1,250.50 a month. Pets aren’t allowed indoors."},
    2: {"number": 2, "title": "", "text": "See the [user guide](guide.md) for **all** limits\\."},
    3: {"number": 3, "title": "", "text": "Notice is 30 days."},
    4: {
        "number": 4,
        "title": "",
        "text": "Это невозможно. 不可以养宠物。 Up 1,5 or -200 points.",
        "file": "b",
    },
}
UTZON = 'rg -F "Bennelong" corpus.jsonl | head -n 1'
EIFFEL = 'rg -F "Garabit viaduct and" corpus.jsonl | head -n 1'


@pytest.mark.parametrize(
    ("text", "sources", "flagged"),
    [
        ("Rent is due [1]. Notice is short. [3]", [1, 3], []),
        ("All of it [1-3].", [1, 2, 3], []),
        ("Both [1, 3] and【2】.", [1, 2, 3], []),
        ("Invented [9]. Real [3].", [3], [[9]]),
        ("Use `row[7]` or\n```\nx[8]\n```\nhere [3].", [3], []),
        ('It says "pets aren\'t allowed" [1].', [1], []),
        ("It says “The rent is … a month.” [1] And “30 days” [3].", [1, 3], []),
        ('See "the user guide for all limits" [2].', [2], []),
        ('It says "all limits. Notice is 30" [2][3].', [2, 3], []),
        ('It says "pets are allowed" [1]. Notice is short [3].', [3], [[1]]),
        ('It says "Notice is 30 days" [1].', [], [[1]]),
        ('It says "Notice is 3" [3].', [], [[3]]),
        ('It says "The rent is €1,250" [1].', [], [[1]]),
        ('It says "a month ... The rent" [1].', [], [[1]]),
        ("It says:\n> Notice is 90 days. [3]", [], [[3]]),
        ('It says "the tenant pays for repairs".', [], [[]]),
        ('The so-called "break clause" is absent.', [], []),
        ('A search for "2031" found only a notice period [3].', [3], []),
        ('It was signed in "2031" [3].', [], [[3]]),
        ('A 30" pipe and a 30" hose [3].', [3], []),
        ('It says "tigers are always welcome." That is the rule [1].', [1], [[]]),
        ('The documents do not say. Tried:\n- "tigers are always welcome"', [], []),
        ('It says "pets are welcome" according to Mr. Smith [1].', [], [[1]]),
        ('It says "Notice is 30 days" in the U.S. Lease [1].', [], [[1]]),
        ("The lease [1] says:\n> Notice is 30 days", [], [[1]]),
        ('"Notice is [not] 30 days" [3]', [], [[3]]),
        ('"[N]otice [...] 30 days" [3]', [3], []),
        ('"The rent is $1,250.50" [1]', [], [[1]]),
        ('"Up 15" [4]', [], [[4]]),
        ('"200 points" [4]', [], [[4]]),
        ('"-200 points" [4]', [4], []),
        ('"возможно" [4]', [], [[4]]),
        ('合同说"可以养老虎"[4]。', [], [[4]]),
        ('合同说"养宠物"[4]。', [4], []),
        ('"Notice is ... points" [3][4]', [], [[3, 4]]),
        ('"Notice is 30 days [3]."', [3], []),
        ("So [9, p. 4]. And so [Source 8]. Yes [3, page 2].", [3], [[9], [8]]),
        ('You asked about "dogs": pets are not allowed [1].', [1], []),
    ],
)
def test_what_is_a_source_and_what_is_flagged(text, sources, flagged):
    cited, faults = check_citations(text, SHOWN, ["Any dogs?", "rg 2031", "rg 'tigers are always welcome'"])
    assert [each["number"] for each in cited] == sources
    assert [each["numbers"] for each in faults] == flagged


def test_a_source_shows_the_part_that_the_claim_is_about():
    text = "Filler words here. " * 40 + "The deposit is 900 euros. " + "More filler follows. " * 40
    [source], _ = check_citations(
        "The deposit is 900 euros [1].", {1: {"number": 1, "title": "", "text": text}}
    )
    assert "deposit is 900 euros" in source["text"] and len(source["text"]) < 600


def cite(corpus, *turns, history=(), **options):
    replies = iter(turns)
    agent = Agent(corpus, ScriptedModel(lambda _: next(replies)), cite=True, **options)
    return agent.ask("Who?", history=history)


def test_a_passage_keeps_its_number_through_a_conversation(demo):
    first = cite(demo, call(UTZON), call(UTZON), "Utzon did [1].")
    second = cite(demo, call(EIFFEL), "Utzon [1], and Eiffel [2].", history=[first])
    assert [json.loads(turn.content)["stdout"][:10] for turn in first.tool_calls] == ["[1] Sydney"] * 2
    assert [source["title"] for source in second.sources] == ["Sydney Opera House", "Gustave Eiffel"]
    assert Trajectory.from_row(json.loads(json.dumps(second.to_row()))) == second


def test_a_number_that_two_separate_questions_used_cannot_be_cited(demo):
    apart = [cite(demo, call(search), "So [1].") for search in (UTZON, EIFFEL)]
    assert cite(demo, "So [1].", history=apart).sources == []


def test_a_passage_that_was_cut_off_was_never_shown(demo):
    trajectory = cite(demo, call("head -n 9 corpus.jsonl"), "One [1]. Nine [9].", tool_max_tokens=150)
    assert [source["id"] for source in trajectory.sources] == ["0"]
    assert trajectory.citation_faults[0]["problem"] == "[9] names a passage that was never shown."


def test_a_passage_that_was_cut_to_fit_the_context_was_never_shown(demo):
    trajectory = cite(demo, call("head -n 20 corpus.jsonl"), "One [1]. Last [12].", context_tokens=1500)
    assert "[12] " in trajectory.tool_calls[0].content
    assert [source["number"] for source in trajectory.sources] == [1]
    assert trajectory.citation_faults[0]["numbers"] == [12]


def test_an_answer_may_end_by_offering_another_search(demo):
    words = "The documents do not say. If you give me another name, I will search again."
    assert cite(demo, call(UTZON), words).stop_reason == "not_found"


@pytest.mark.parametrize(
    "command",
    [
        f"{UTZON} | sed s/Utzon/Wren/",
        "rg -r Wren Utzon corpus.jsonl",
        "awk 'NR == 1 {print \"Wren did\"}' corpus.jsonl",
        "rg -c Utzon corpus.jsonl",
        "awk 'sub(/Utzon/, \"Wren\")' corpus.jsonl",
        "awk '$0 = \"Wren did\"' corpus.jsonl",
        "head -n 1 corpus.jsonl corpus.jsonl",
        "rg -M 5 Utzon corpus.jsonl",
        "rg --heading -H Utzon corpus.jsonl",
        "rg --version",
        "rg -l Utzon corpus.jsonl",
        "rg --count-matches Utzon corpus.jsonl",
    ],
)
def test_text_that_a_command_made_up_is_no_source(demo, command):
    trajectory = cite(demo, call(command), "Wren did [1].")
    assert (trajectory.passages, trajectory.sources) == ([], [])
    assert "cannot be cited" in trajectory.tool_calls[0].content


@pytest.mark.parametrize("raw", [False, True])
def test_a_source_names_its_file_and_line(tmp_path, raw):
    (tmp_path / "lease.txt").write_text("\n\nThe lease ends in May.\n")
    with open_corpus(tmp_path, raw=raw) as corpus:
        command = "rg -n lease" if raw else "rg -F lease corpus.jsonl | sed -n 1,3p"
        [source] = cite(corpus, call(command), 'It "ends in May" [1].').sources
    assert (source["file"], source["line"], source["text"]) == ("lease.txt", 3, "The lease ends in May.")


@pytest.mark.parametrize("words", ["The documents do not say who.", "**The documents don’t say.**"])
def test_not_finding_is_an_outcome_and_the_model_is_never_told_to_guess(demo, words):
    trajectory = cite(demo, call("rg -F zzz corpus.jsonl"), words, max_turns=2)
    assert (trajectory.stop_reason, trajectory.searches) == ("not_found", ["rg -F zzz corpus.jsonl"])
    assert "your best" not in json.dumps(trajectory.messages)


def test_the_calls_of_a_turn_run_at_once(demo):
    together = threading.Barrier(2, timeout=60)

    class Meeting:
        def run(self, command, **limits):
            if command in (UTZON, EIFFEL):
                together.wait()
            return demo.run(command, **limits)

    with ScriptedServer([native(UTZON, EIFFEL), "Both [1][2]."]) as server:
        trajectory = Agent(Meeting(), ServerModel(server.url), cite=True).ask("Who?")
    assert [source["title"] for source in trajectory.sources] == ["Sydney Opera House", "Gustave Eiffel"]


@pytest.mark.parametrize(
    ("name", "command", "shown"),
    [
        ("a.txt", "rg -F Ruiz", "[1] ⟦2⟧ Ruiz said so.⟦3⟧⟦4⟧ See argv[1]."),
        ("a.txt", "cut -c 1-8 a.txt", "⟦2⟧ Ruiz"),
        ("a.py", "rg -F Ruiz", "[1] [2] Ruiz said so.[3][4] See argv[1]."),
    ],
)
def test_a_model_is_shown_a_documents_own_marks_in_other_brackets(tmp_path, name, command, shown):
    (tmp_path / name).write_text("[2] Ruiz said so.[3][4] See argv[1].\n")
    with open_corpus(tmp_path, raw=True) as corpus:
        [turn] = cite(corpus, call(command), "So.").tool_calls
    assert json.loads(turn.content)["stdout"].startswith(shown)
