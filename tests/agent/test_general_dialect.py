"""What a general model is sent, and what becomes of its answer, on a server that says what it is."""

import json
import shlex
from contextlib import contextmanager

import pytest

import grepseek
from grepseek import Agent
from grepseek.agent.trajectory import StopReason, Trajectory
from grepseek.agent.view.steps import steps_of
from grepseek.cli.main import main
from grepseek.models.formats.tools import find_command
from tests.scripted import ScriptedModel, ScriptedServer, answer, call, failure

FILES = {
    "lease.md": "The lease of the flat ends on 31 May 2027. The landlord is Oakhollow Lettings.",
    "rent.md": "The rent of the flat is $1,200 a month.",
    "rules.md": "The tenant of the flat may keep a cat but no dog.",
    "firm.md": "Oakhollow Lettings was founded in 1987.",
}
DECLINE = "The documents do not say."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flat")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def corpus(folder):
    with grepseek.open_corpus(folder) as opened:
        yield opened


@contextmanager
def llama_server(*turns, billions=3):
    """A turn that has no `content` is a small model's JSON."""
    script = [each if isinstance(each, str) or "content" in each else json.dumps(each) for each in turns]
    model = {"id": "local", "owned_by": "llamacpp", "meta": {"n_params": billions * 10**9}}
    with ScriptedServer(script, models=[model]) as server:
        yield server


def agent_on(server, corpus, **options):
    return Agent(corpus, grepseek.open_model(base_url=server.url), **{"cite": True} | options)


def fields_of(request):
    return list(request["response_format"]["json_schema"]["schema"]["properties"])


def files_of(sources):
    return [source["file"] for source in sources]


def test_an_easy_question_takes_one_request_with_thinking_off_and_a_cap(corpus):
    with llama_server({"answer": "It ends on 31 May 2027.", "passage": 1}) as server:
        trajectory = agent_on(server, corpus).ask("When does the lease end?")
    [request] = server.requests
    assert FILES["lease.md"] in request["messages"][-1]["content"]
    assert fields_of(request) == ["answer", "passage"]
    assert (request["chat_template_kwargs"], request["max_tokens"]) == ({"enable_thinking": False}, 512)
    assert (trajectory.answer, files_of(trajectory.sources)) == ("It ends on 31 May 2027 [1].", ["lease.md"])
    [search, said] = steps_of(trajectory.to_row())["steps"]
    assert (search["command"], said["answer"]) == (trajectory.searches[0], trajectory.answer)


def test_thinking_can_be_turned_on(corpus):
    with llama_server({"answer": "31 May 2027", "passage": 1}) as server:
        agent_on(server, corpus, think=True).ask("When does the lease end?")
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": True}


@pytest.mark.parametrize(
    ("question", "said", "file"),
    [
        ("What is the rent of the flat?", "$1,200", "rent.md"),
        ("Can I keep a dog in the flat?", "No", "rules.md"),
    ],
)
def test_the_passage_that_has_the_answer_is_cited_though_the_model_named_another(
    corpus, question, said, file
):
    with llama_server({"answer": said, "passage": 3}) as server:
        trajectory = agent_on(server, corpus).ask(question)
    assert trajectory.passages[2]["file"] != file
    assert (files_of(trajectory.sources), trajectory.citation_faults) == ([file], [])


def test_a_small_model_searches_on_and_each_request_starts_with_the_one_before(corpus):
    turns = {"answer": "UNKNOWN"}, {"known": "Oakhollow", "find": "Oakhollow founded"}, {"answer": "1987"}
    with llama_server(*turns) as server:
        trajectory = agent_on(server, corpus, cite=False, assist=True).ask("How old is the flat's landlord?")
    assert (trajectory.answer, files_of(trajectory.sources)) == ("1987", ["firm.md"])
    assert list(map(fields_of, server.requests)) == [["answer"], ["known", "find"], ["answer"]]
    first, second, third = (request["messages"] for request in server.requests)
    assert second[: len(first)] == first and third[: len(second)] == second


@pytest.mark.parametrize(
    "declining",
    ["NOT STATED", "unknown.", "The passages do not give it.", "It is not explicitly given in the passages."],
)
def test_a_decline_follows_a_second_search_and_shows_what_was_read(corpus, declining):
    turns = {"answer": declining, "passage": 1}, {"known": "A flat", "find": "deposit"}
    with llama_server(*turns, turns[0]) as server:
        trajectory = agent_on(server, corpus).ask("What is the deposit for the flat?")
    assert (trajectory.answer, trajectory.stop_reason) == (DECLINE, StopReason.NOT_FOUND)
    assert len(trajectory.searches) == 2 and "rent.md" in files_of(trajectory.closest)


@pytest.mark.parametrize(
    "said",
    ["The landlord did not give notice", "The document does not allow pets.", "Unknown Pleasures", "None"],
)
def test_an_answer_that_only_sounds_like_a_decline_is_given(corpus, said):
    with llama_server({"answer": said}) as server:
        assert agent_on(server, corpus, cite=False, assist=True).ask("What of the flat?").answer == said


@pytest.mark.parametrize(("second", "faults"), [("$1,200", 0), ("$9,999", 1)])
def test_a_failed_claim_is_sent_back_once(corpus, second, faults):
    with llama_server({"answer": "$9,999", "passage": 1}, {"answer": second, "passage": 1}) as server:
        trajectory = agent_on(server, corpus).ask("What is the rent?")
    assert '[1] does not give "$9,999"' in server.requests[1]["messages"][-1]["content"]
    assert (trajectory.answer, len(trajectory.citation_faults)) == (f"{second} [1]", faults)
    assert "$9,999" in Trajectory.from_row(trajectory.to_row()).turns[2].objection


def test_an_answer_is_not_lost_when_its_mending_fails(corpus):
    model = ScriptedModel(["The rent is $9,999 [1].", grepseek.GrepSeekError("the server has gone")])
    trajectory = Agent(corpus, model, cite=True).ask("What is the rent?")
    assert (trajectory.answer, len(trajectory.citation_faults)) == ("The rent is $9,999 [1].", 1)


def test_a_follow_up_is_searched_with_its_context(corpus):
    with llama_server(
        {"answer": "Oakhollow Lettings", "passage": 1},
        {"answer": "Oakhollow Lettings was founded in 1987.", "passage": 1},
    ) as server:
        agent = agent_on(server, corpus)
        first = agent.ask("Who is the landlord?")
        second = agent.ask("Since when?", history=[first])
    assert "Oakhollow Lettings Since when?" in second.searches[1]
    assert files_of(second.sources) == ["firm.md"]


def test_nothing_is_declined_without_a_search(folder):
    script = [DECLINE, call("rg -n deposit"), DECLINE]
    with grepseek.open_corpus(folder, raw=True) as raw:
        searched = Agent(raw, ScriptedModel(script), cite=True).ask("What is the deposit?")
        stubborn = Agent(raw, ScriptedModel([DECLINE] * 2), cite=True).ask("What is the deposit?")
    assert (searched.stop_reason, searched.searches) == (StopReason.NOT_FOUND, ["rg -n deposit"])
    assert stubborn.answer is None and "before any search" in stubborn.error


def test_a_small_model_searches_raw_files_with_the_shell(folder):
    turns = {"shell": "rg -n rent"}, {"answer": "$1,200", "passage": 1}
    with llama_server(*turns) as server, grepseek.open_corpus(folder, raw=True) as raw:
        trajectory = agent_on(server, raw).ask("What is the rent?")
    assert fields_of(server.requests[0]) == ["shell"] and files_of(trajectory.sources) == ["rent.md"]


def test_a_large_model_is_offered_three_tools_and_its_calls_are_run(corpus):
    functions = [("find", {"words": "founded", "paths": ["firm.md"]}), ("read", {"file": "rules.md"})]
    calls = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for name, arguments in functions
    ]
    with llama_server(
        {"content": None, "tool_calls": calls}, "Oakhollow Lettings was founded in 1987.", billions=70
    ) as server:
        trajectory = agent_on(server, corpus).ask("What is the rent?")
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["find", "read", "shell"]
    assert trajectory.searches[1:] == ['find "founded" firm.md', "read rules.md"]
    assert files_of(trajectory.sources) == ["firm.md"]


def test_the_papers_dialect_gets_no_opening_search(corpus):
    model = ScriptedModel([answer("May")])
    assert Agent(corpus, model, assist=True, dialect="paper").ask("When does the lease end?").searches == []


@pytest.mark.parametrize(
    "question",
    ['the "rent"?', "rent; ls | wc", "$(rent) `x` \\", "-name rent", "./rent\n\x00", "rent's $HOME"],
)
def test_a_question_stays_text_in_its_search(corpus, question):
    assert len(shlex.split(find_command(question))) == 2
    [search] = Agent(corpus, ScriptedModel([answer("x")]), assist=True).ask(question).tool_calls
    assert search.exit_code == 0 and "$1,200" in json.loads(search.content)["stdout"]


def test_chat_shows_what_was_sent_back_and_none_of_the_json(folder, capsys, monkeypatch, tmp_path):
    (tmp_path / "typed").write_text("")
    with (
        llama_server({"answer": "$9,999", "passage": 1}, {"answer": "$1,200", "passage": 1}) as server,
        (tmp_path / "typed").open() as typed,
    ):
        monkeypatch.setattr("sys.stdin", typed)
        main(["chat", "What is the rent?", "--corpus", str(folder), "--base-url", server.url, "--no-rerank"])
    out, err = capsys.readouterr()
    assert out.startswith("$1,200 [1]\n") and "sent back to the model" in err and '"answer"' not in out + err


@pytest.mark.parametrize("second", ["<answer></answer>", "Sorry, please ignore that."])
def test_a_mending_that_cites_nothing_leaves_the_answer_as_it_was(corpus, second):
    model = ScriptedModel(["The rent is $9,999 [1].", second, second])
    assert Agent(corpus, model, cite=True).ask("What is the rent?").answer == "The rent is $9,999 [1]."


def test_a_users_model_gets_the_opening_search_with_the_question(corpus):
    model = ScriptedModel([answer("$1,200")])
    Agent(corpus, model, assist=True).ask("What is the rent?")
    [[_, asked]] = model.conversations
    assert asked["role"] == "user" and FILES["rent.md"] in asked["content"]


def test_a_users_searcher_is_not_asked_for_the_question_as_a_phrase(demo):
    class Searcher:
        def run(self, command, **options):
            return demo.run(command)

    script = ["The documents do not contain that.", call("rg -F Utzon corpus.jsonl"), "Utzon did [1]."]
    trajectory = Agent(Searcher(), ScriptedModel(script), cite=True).ask("Who designed the opera house?")
    assert (trajectory.searches, trajectory.answer) == (["rg -F Utzon corpus.jsonl"], "Utzon did [1].")


@pytest.mark.parametrize(
    ("status", "complaint"),
    [
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (400, "max_tokens is too large: 16384. This model supports at most 4096 completion tokens"),
        (400, "The maximum context length is 8192 tokens, and you asked for 16,384 in the output"),
        (429, "Request too large for this model: Limit 10000"),
    ],
)
def test_a_cap_that_is_too_high_is_lowered_for_good(corpus, status, complaint):
    def habit(request):
        return failure(status, complaint) if request["max_tokens"] > 4096 else None

    with ScriptedServer(["It is $1,200 [1]."], habit=habit) as server:
        agent = agent_on(server, corpus)
        answers = [agent.ask("What is the rent?").answer for _ in range(2)]
    assert answers == ["It is $1,200 [1]."] * 2
    assert sum(request["max_tokens"] > 4096 for request in server.requests) == 1


@pytest.mark.parametrize("limit", [4096, 16384])
def test_the_prompt_its_tools_and_the_cap_fit_the_context_together(corpus, limit):
    listed = {"id": "local", "owned_by": "vllm", "max_model_len": limit}
    with ScriptedServer(["It is $1,200 [1]."], models=[listed]) as server:
        agent_on(server, corpus).ask("What is the rent?")
    request = server.requests[0]
    assert len(json.dumps([request["messages"], request["tools"]])) // 4 + request["max_tokens"] <= limit


def test_a_run_that_was_stored_with_no_cap_resumes_as_it_began(corpus, tmp_path):
    (tmp_path / "q.csv").write_text(
        "question,answer\nWhat is the rent?,1200\nWho is the landlord?,Oakhollow\n"
    )
    with llama_server(answer("1200"), billions=70) as server:
        agent = agent_on(server, corpus, cite=False, assist=True)
        grepseek.evaluate(agent, [tmp_path / "q.csv"], tmp_path / "run")
        stored = json.loads((tmp_path / "run/run.json").read_text())
        del stored["settings"]["think"], stored["settings"]["opens_with_find"]
        stored["settings"]["max_tokens_per_turn"] = None
        (tmp_path / "run/run.json").write_text(json.dumps(stored))
        rows = tmp_path / "run/q/predictions.jsonl"
        rows.write_text(rows.read_text().splitlines(keepends=True)[0])
        grepseek.evaluate(agent, [tmp_path / "q.csv"], tmp_path / "run", resume=True)
    assert len(server.requests) == 3 and not server.requests[-1].keys() & {
        "max_tokens",
        "chat_template_kwargs",
    }
    assert "tool_response" not in json.dumps(server.requests[-1]["messages"])
