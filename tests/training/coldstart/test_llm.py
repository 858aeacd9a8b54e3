import json

import pytest

from grepseek.models.servers.server_model import ServerModel
from grepseek.training.data.coldstart.attempts import ColdStart
from grepseek.training.data.coldstart.llm.tutor import ModelTutor
from grepseek.training.data.teacher import Teacher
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
    asked = [(stage_of(each["messages"]), each["messages"][-1]["content"]) for each in server.requests]
    return row, asked, server.requests


@pytest.mark.parametrize("assist", [False, True])
def test_every_stage_runs_in_the_papers_order(corpus, assist):
    row, asked, requests = attempt(corpus, teacher(), assist=assist)
    assert [stage for stage, _ in asked] == [
        *("decompose", "propose", "judge", "propose", "judge"),
        *("plan", "edit", "plan", "edit", "answer", "coherence"),
    ]
    assert [entry["stage"] for entry in row["trace"] if "reply" in entry] == [stage for stage, _ in asked]
    assert "Answer: Windhoek" in asked[2][1]
    assert "Answer: Piet Okonkwo" in asked[4][1]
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
            shown = "".join(line for line in prompt.split("\n") if line.startswith("Result: ")).lower()
            for secret in ("windhoek", "otjomuise", "okonkwo"):
                assert secret in shown or secret not in json.dumps(request).lower()
            checked += "windhoek" not in shown
    assert checked
    assert "Windhoek" in asked[0][1]


def proposing(*commands):
    return [{"command": command} for command in commands]


def test_each_try_sees_why_the_earlier_ones_failed(corpus):
    bad = [
        "rg Windh corpus.jsonl",
        "rg birthplace corpus.jsonl",
        "rg sword corpus.jsonl | rg director",
        "rm corpus.jsonl",
        "rg sculptor corpus.jsonl",
    ]
    row, asked, _ = attempt(corpus, teacher(propose=proposing(*bad)))
    assert commands(row) == [FILM, DIRECTOR]
    assert [stage for stage, _ in asked[1:8]] == ["propose"] * 6 + ["judge"]
    for problem in (
        "gives away",
        'no passage has "birthplace"',
        'passages have "sword", but none of those has "director"',
        "validation error",
        "not in the first passages",
    ):
        assert problem in asked[6][1]
    assert ["must not: Windhoek" in prompt for _, prompt in asked[1:7]] == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    "slip",
    [
        'rg -F "Piet Okonkwo" corpus.jsonl',
        'rg -F "Piet Okonkwo" corpus.jsonl | head -n 50',
        'rg -F "Piet Okonkwo" | head',
        'rg -F "Piet Okonkwo corpus.jsonl | head -n 3',
        "rg -F Piet Okonkwo corpus.jsonl",
        '`cat corpus.jsonl | rg -F "Piet Okonkwo"`',
        'rg -F "Piet Okonkwo" corpus.jsonl | rg -i -F "occupation" corpus.jsonl',
        'rg -F "Piet Okonkwo" corpus.jsonl | rg -F "Windhoek"',
        'rg -F "birthplace of Piet Okonkwo" corpus.jsonl',
        "rg -F 'Piet Okonkwo's birthplace' corpus.jsonl",
        "rg -F Piet Okonkwo's corpus.jsonl",
        'rg -F "hometown" corpus.jsonl | head -n 3 | rg -F "Piet Okonkwo"',
    ],
)
def test_a_mechanical_slip_costs_no_try(corpus, slip):
    row, asked, _ = attempt(corpus, teacher(propose=proposing(slip)))
    assert [command.replace(" -i", "") for command in commands(row)] == [FILM, DIRECTOR]
    assert [stage for stage, _ in asked].count("propose") == 2


def test_a_command_of_another_shape_is_kept_and_given_its_head(corpus):
    row, _, _ = attempt(corpus, teacher(propose=proposing("sed -n '/Piet Okonkwo/p' corpus.jsonl")))
    assert commands(row)[1] == 'sed -n "/Piet Okonkwo/p" corpus.jsonl | head -n 3'


def test_no_command_is_run_twice_and_a_teacher_that_insists_is_given_up_on(corpus):
    ran = []

    class Counting:
        def run(self, command, **limits):
            ran.append(command)
            return corpus.run(command, **limits)

    row, asked, _ = attempt(corpus, teacher(propose={"command": "rg sculptor"}), searcher=Counting())
    assert row["reason"] == "no_command"
    assert ran.count('rg "sculptor" corpus.jsonl | head -n 3') == 1
    assert [stage for stage, _ in asked] == ["decompose", "propose", "propose", "propose"]
    assert "tried already" in asked[-1][1]


@pytest.mark.parametrize("splits_at_once", [False, True])
def test_a_teacher_that_does_not_know_the_bridge_is_shown_it(corpus, splits_at_once):
    def propose(prompt):
        return {"command": DIRECTOR if "Search for Piet Okonkwo" in prompt else FILM}

    unsplit = [{"sub_questions": [TWO_HOPS.question], "aliases": []}]
    row, asked, _ = attempt(corpus, teacher(propose=propose, decompose=[] if splits_at_once else unsplit))
    assert commands(row) == [FILM, DIRECTOR]
    assert [stage for stage, _ in asked].count("propose") == 2


def test_a_name_from_the_teachers_memory_is_never_the_first_search(corpus):
    script = teacher(
        decompose={"sub_questions": [TWO_HOPS.question], "aliases": []}, propose={"command": DIRECTOR}
    )
    row, _, _ = attempt(corpus, script)
    assert "nothing has shown 'Piet'" in row["detail"]


def test_a_needless_step_is_left_out_once_one_passage_settles_the_question(corpus):
    script = teacher(
        decompose={"sub_questions": ["What is a quillon?", "Who invented it?"], "aliases": ["quillon"]},
        propose={"command": "rg -i quillon corpus.jsonl"},
        plan={"reasoning": "I will search for the quillon."},
        answer={"reasoning": "It says so.", "answer": "Edda Varnhagen"},
    )
    row, asked, _ = attempt(corpus, script, question("who invented the quillon", "Edda Varnhagen"))
    assert row["searches"] == 1
    assert [stage for stage, _ in asked] == ["decompose", "propose", "judge", "plan", "answer", "coherence"]
    assert "Question: who invented the quillon\nAnswer: Edda" in asked[2][1]


def test_the_teacher_names_a_bridge_that_the_command_does_not(corpus):
    vague = 'rg "born" corpus.jsonl | rg "director" | head -n 3'
    row, _, _ = attempt(corpus, teacher(propose=proposing(vague)))
    assert commands(row) == [FILM, vague]
    assert row["bridges"] == ["Otjomuise", "Piet Okonkwo", "P. Okonkwo"]
    for entity in ("Ada Nobody", ""):
        script = teacher(propose=proposing(vague), bridge={"entity": entity, "aliases": []})
        assert attempt(corpus, script)[0]["reason"] == "no_bridge"


def test_an_output_must_show_the_name_that_the_next_search_uses(corpus):
    script = teacher(propose=proposing('rg -F "Piet Okonkwo" corpus.jsonl | rg -F Namibian'))
    row, _, _ = attempt(corpus, script)
    assert row["reason"] == "no_command"
    assert "'Namibian', which the next search uses" in row["detail"]


def test_a_judge_that_refuses_is_not_asked_again_about_the_same_output(corpus):
    script = teacher(
        decompose={"sub_questions": ["Who invented the quillon?", "Who hosts it?"], "aliases": []},
        propose=proposing("rg -i quillon corpus.jsonl", *["rg sword corpus.jsonl"] * 3),
        judge=[REFUSAL],
    )
    row, asked, _ = attempt(corpus, script, question("who invented the quillon", "Edda Varnhagen"))
    assert row["reason"] == "no_command"
    assert [stage for stage, _ in asked].count("judge") == 1


def test_what_the_planner_only_remembers_is_cut(corpus):
    script = teacher(
        plan=[{"reasoning": "It won many prizes. It was shot in Lagos. I will search for Salt Road."}],
        answer={"reasoning": "He was born in Windhoek, Khomas.", "answer": "Windhoek, Khomas"},
    )
    row, _, _ = attempt(corpus, script)
    first, _, last = turns(row)
    assert first.reasoning == "I will search for Salt Road."
    assert (last.reasoning, last.answer) == ("He was born in Windhoek.", "Windhoek")


def test_what_never_varies_comes_first(corpus):
    other = question("Where was the maker of the film Salt Road born?", "Windhoek")
    first, second = (attempt(corpus, teacher(), each, share=1.0)[2] for each in (TWO_HOPS, other))
    assert len(first) == len(second) > 10
    for one, another in zip(first, second, strict=True):
        assert one["messages"][:-1] == another["messages"][:-1] != []


@pytest.mark.parametrize("own_failure", [False, True])
def test_a_recovery_uses_a_search_that_was_really_empty(corpus, own_failure):
    changes = {"propose": [{"command": EMPTY}], "false_start": {"command": FILM}} if own_failure else {}
    row, _, _ = attempt(corpus, teacher(**changes), share=1.0)
    assert row["recovers"]
    assert [bool(stdout) for stdout in outputs(row)] == [own_failure, not own_failure, True]


def comparison(**changes):
    sub_questions = ["When did Salt Road come out?", "When did Harbour Lights come out?"]
    honest = {
        "list_facts": {"sub_questions": sub_questions},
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
    knowing = comparison(propose={"command": "rg drama corpus.jsonl"}, extract={"finding": "drama"})
    assert "the very fact" in attempt(corpus, knowing, asked)[0]["detail"]
    early = comparison(edit={"reasoning": "The answer is no, but let me look."})
    assert attempt(corpus, early, asked)[0]["reason"] == "leak"


def test_non_ascii_targets_match_an_escaped_corpus(corpus):
    script = teacher(
        decompose={"sub_questions": ["Where was she born?"], "aliases": []},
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
        ({"edit": {"reasoning": "Salt Road is a western. I will search for it."}}, {}, "leak"),
        ({"edit": {"reasoning": "I recall that Ada Nobody made it."}}, {}, "leak"),
        ({"edit": {"reasoning": "Piet Okonkwo must be the director."}}, {}, "leak"),
        ({"answer": {"reasoning": "It is also called Otjomuise.", "answer": "Windhoek"}}, {}, "leak"),
        ({"answer": {"reasoning": "A guess.", "answer": "Lagos"}}, {}, "wrong_answer"),
        ({"answer": {"reasoning": "A guess.", "answer": "Windhoek West"}}, {}, "unsupported"),
        ({"answer": {"reasoning": "Done.", "answer": "<answer>Windhoek"}}, {}, "invalid_reply"),
        ({"coherence": REFUSAL}, {}, "incoherent"),
        (
            {"decompose": {"sub_questions": ["Who?", "What?", "Where?", "When?"], "aliases": []}},
            {},
            "invalid_reply",
        ),
        ({}, {"max_turns": 2}, "too_long"),
        ({"plan": failure(400, "maximum context length exceeded")}, {}, "too_long"),
        ({"judge": failure(503, "down")}, {}, "failure"),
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


@pytest.mark.parametrize("stage", ["decompose", "propose", "judge", "plan", "edit", "answer", "coherence"])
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
    assert ["response_format" in request for request in requests] == [True] + [False] * 11


def test_another_server_takes_over_from_one_that_fails(corpus):
    with ScriptedServer(lambda _: failure(503, "down")) as down, ScriptedServer(teacher()) as up:
        assert cold_start(corpus, [down, up]).attempt(TWO_HOPS)["kept"]
    assert down.requests
