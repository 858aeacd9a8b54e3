import json

import pytest

from grepseek.agent.server_model import ServerModel
from grepseek.training.coldstart.llm.teacher import Teacher
from grepseek.training.coldstart.llm.tutor import ModelTutor
from grepseek.training.coldstart.run import ColdStart
from tests.scripted import ScriptedServer, failure
from tests.training.coldstart.teacher import DIRECTOR, FILM, PLANNER_STAGES, stage_of, teacher
from tests.training.coldstart.world import TWO_HOPS, commands, environment, outputs, question, turns

EMPTY = 'rg -F "Piet Okonkwo" corpus.jsonl | rg -i -F "birthplace" | head -n 3'
REFUSAL = {"reason": "It does not follow.", "passes": False}


def cold_start(corpus, servers, share=0.0, searcher=None, **rules):
    world = environment(searcher or corpus, **rules)
    return ColdStart(
        ModelTutor(Teacher([ServerModel(server.url) for server in servers]), world), world, share, 0
    )


def attempt(corpus, script, asked=TWO_HOPS, **options):
    with ScriptedServer(script) as server:
        row = cold_start(corpus, [server], **options).attempt(asked)
    prompts = [request["messages"][-1]["content"] for request in server.requests]
    return row, [(stage_of(prompt), prompt) for prompt in prompts], server.requests


@pytest.mark.parametrize("assist", [False, True])
def test_every_stage_runs_in_the_papers_order(corpus, assist):
    row, asked, requests = attempt(corpus, teacher(), assist=assist)
    assert [stage for stage, _ in asked] == [
        *("decompose", "propose", "judge", "bridge", "propose", "judge"),
        *("plan", "edit", "plan", "edit", "answer", "coherence"),
    ]
    assert [entry["stage"] for entry in row["trace"]] == [stage for stage, _ in asked]
    assert "Target, which the output must state: Windhoek" in asked[1][1]
    assert "Target, which the output must state: Piet Okonkwo" in asked[4][1]
    assert commands(row) == [FILM, DIRECTOR]
    assert (row["answer"], row["reasoning"]) == ("Windhoek", "model-written")
    for request in requests:
        schema = request["response_format"]["json_schema"]["schema"]
        assert schema["required"] == list(schema["properties"])
        assert schema["additionalProperties"] is False


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"edit": [{"reasoning": "I bet it is Windhoek."}, {"reasoning": "Okonkwo made it."}]},
        {"edit": [{"reasoning": "Fine."}, {"reasoning": "He is from Otjomuise."}]},
        {"edit": {"reasoning": "I bet it is Windhoek."}},
        {"plan": ["Windhoek, surely", {"reasoning": "It is Windhoek."}]},
        {"propose": [{"command": "rg Windhoek corpus.jsonl"}, {"command": EMPTY}]},
        {"false_start": {"command": 'rg -F "Salt Road, Windhoek" corpus.jsonl'}},
    ],
)
def test_the_planner_never_sees_a_secret_before_an_output_shows_it(corpus, changes):
    _, asked, requests = attempt(corpus, teacher(**changes), share=1.0)
    checked = 0
    for (stage, prompt), request in zip(asked, requests, strict=True):
        if stage in PLANNER_STAGES:
            lines = [line for line in prompt.split("\n") if line.startswith('{"command"')]
            shown = "".join(json.loads(line)["stdout"] for line in lines).lower()
            for secret in ("windhoek", "otjomuise", "okonkwo"):
                assert secret in shown or secret not in json.dumps(request).lower()
            checked += "windhoek" not in shown
    assert checked
    assert "Windhoek" in asked[0][1]


def test_each_try_sees_why_the_earlier_ones_failed(corpus):
    bad = ["rg Windh corpus.jsonl", EMPTY, FILM, "rm corpus.jsonl", "cat corpus.jsonl"]
    row, asked, _ = attempt(corpus, teacher(propose=[{"command": command} for command in bad]))
    assert commands(row) == [FILM, DIRECTOR]
    assert [stage for stage, _ in asked[1:8]] == ["propose"] * 6 + ["judge"]
    for problem in ("gives away", "matched nothing", "not hold the target", "validation error", "too much"):
        assert problem in asked[6][1]


def test_an_output_must_show_the_name_that_the_next_search_uses(corpus):
    script = teacher(
        propose=[{"command": 'rg -F "Namibian director" corpus.jsonl'}],
        bridge={"entity": "Piet Okonkwo", "aliases": ["the Namibian"]},
    )
    row, _, _ = attempt(corpus, script)
    assert row["reason"] == "no_command"
    assert "which the next search uses" in row["detail"]


@pytest.mark.parametrize("own_failure", [False, True])
def test_a_recovery_uses_a_search_that_was_really_empty(corpus, own_failure):
    changes = {"propose": [{"command": EMPTY}], "false_start": {"command": FILM}} if own_failure else {}
    row, _, _ = attempt(corpus, teacher(**changes), share=1.0)
    assert row["recovers"]
    assert [bool(stdout) for stdout in outputs(row)] == [own_failure, not own_failure, True]


def comparison(**changes):
    sub_questions = ["When did Salt Road come out?", "When did Harbour Lights come out?"]
    honest = {
        "decompose": {"comparison": True, "sub_questions": sub_questions, "aliases": []},
        "propose": [{"command": FILM}, {"command": "rg Harbour corpus.jsonl | rg drama"}],
        "extract": [{"finding": "1967"}, {"finding": "1954"}],
        "answer": {"reasoning": "1967 is after 1954.", "answer": "no"},
    }
    return teacher(**honest | changes)


def test_a_verdict_rests_on_findings_that_outputs_show(corpus):
    asked = question("Is Salt Road older than Harbour Lights?", "no")
    row, _, _ = attempt(corpus, comparison(), asked)
    assert (row["answer"], row["bridges"]) == ("no", ["1967", "1954"])
    invented = comparison(propose={"command": FILM}, extract={"finding": "1950"})
    assert "does not answer" in attempt(corpus, invented, asked)[0]["detail"]
    knowing = comparison(propose={"command": "rg 1967 corpus.jsonl"}, extract={"finding": "1967"})
    assert "the very fact" in attempt(corpus, knowing, asked)[0]["detail"]
    early = comparison(edit={"reasoning": "The answer is no, but let me look."})
    assert attempt(corpus, early, asked)[0]["reason"] == "leak"


def test_non_ascii_targets_match_an_escaped_corpus(corpus):
    script = teacher(
        decompose={"comparison": False, "sub_questions": ["Where was she born?"], "aliases": []},
        propose={"command": "rg Marchetti corpus.jsonl"},
        answer={"reasoning": "It says so.", "answer": "Besançon"},
    )
    row, _, _ = attempt(corpus, script, question("Where was Zoë Marchetti born?", "Besançon"))
    assert row["answer"] == "Besançon"
    assert "Besan\\u00e7on" in outputs(row)[0]


@pytest.mark.parametrize(
    ("changes", "rules", "reason"),
    [
        ({"propose": {"command": "rg Windhoek corpus.jsonl"}}, {}, "no_command"),
        ({"judge": REFUSAL}, {}, "no_command"),
        ({"bridge": {"entity": "Ada Nobody", "aliases": []}}, {}, "no_bridge"),
        ({"bridge": {"entity": "", "aliases": []}}, {}, "no_bridge"),
        ({"edit": {"reasoning": "Piet Okonkwo must be the director."}}, {}, "leak"),
        ({"answer": {"reasoning": "It is also called Otjomuise.", "answer": "Windhoek"}}, {}, "leak"),
        ({"answer": {"reasoning": "A guess.", "answer": "Lagos"}}, {}, "wrong_answer"),
        ({"answer": {"reasoning": "A guess.", "answer": "Windhoek West"}}, {}, "unsupported"),
        ({"answer": {"reasoning": "Done.", "answer": "<answer>Windhoek"}}, {}, "invalid_reply"),
        ({"coherence": REFUSAL}, {}, "incoherent"),
        (
            {"decompose": {"comparison": False, "sub_questions": ["Who?"] * 4, "aliases": []}},
            {},
            "invalid_reply",
        ),
        ({}, {"max_turns": 2}, "too_long"),
        ({"plan": failure(400, "maximum context length exceeded")}, {}, "too_long"),
        ({"judge": failure(503, "overloaded")}, {}, "failure"),
    ],
)
def test_drops_are_named(corpus, changes, rules, reason):
    row, _, _ = attempt(corpus, teacher(**changes), **rules)
    assert (row["kept"], row["reason"]) == (False, reason)
    assert row["detail"]


def test_a_command_whose_output_varies_is_dropped(corpus):
    class Drifting:
        runs = 0

        def run(self, command, **limits):
            self.runs += 1
            return corpus.run(f"{command} | sed 's/a /a {self.runs} /'", **limits)

    assert attempt(corpus, teacher(), searcher=Drifting())[0]["reason"] == "output_differs"


@pytest.mark.parametrize(
    "stage", ["decompose", "propose", "judge", "bridge", "plan", "edit", "answer", "coherence"]
)
def test_rubbish_is_asked_for_again_and_then_dropped(corpus, stage):
    rubbish = ["", '{"command": 3, "passes": "maybe"}', '[[{"a": ' * 2000]
    row, asked, _ = attempt(corpus, teacher(**{stage: list(rubbish)}))
    assert row["reason"] == "invalid_reply"
    assert repr(stage) in row["detail"]
    assert "could not be used" in asked[-1][1]
    assert attempt(corpus, teacher(**{stage: rubbish[:2]}))[0]["kept"]


def test_a_server_with_no_structured_output_still_teaches(corpus):
    wrapped = '<think>{"reasoning": "Not this."}</think>Sure:\n```json\n{"reasoning": "Next\\nname."}\n```'
    script = teacher(decompose=[failure(422, "Unsupported field: response_format")], edit=wrapped)
    row, _, requests = attempt(corpus, script)
    assert turns(row)[0].reasoning == "Next name."
    assert ["response_format" in request for request in requests] == [True] + [False] * 12


def test_another_server_takes_over_from_one_that_fails(corpus):
    with ScriptedServer(lambda _: failure(503, "down")) as down, ScriptedServer(teacher()) as up:
        assert cold_start(corpus, [down, up]).attempt(TWO_HOPS)["kept"]
    assert down.requests
