"""`ask`, with no extra flag, against servers that each copy one habit of a real provider's."""

import json
import threading
import time
from contextlib import suppress

import pytest

from grepseek.cli.main import main
from grepseek.corpus.demo import DEMO_CORPUS
from tests.scripted import Response, ScriptedServer, answer, call, completion, events, failure, native

SEARCH = 'rg -F "Utzon" corpus.jsonl | head -n 3'
EVIDENCE = "Danish architect"


def has_evidence(messages):
    return any(EVIDENCE in (message.get("content") or "") for message in messages[1:])


def competent(request):
    """Searches in the form that it is offered, and answers only from what it was shown."""
    if has_evidence(request["messages"]):
        return answer("Utzon")
    return native(SEARCH) if "tools" in request else call(SEARCH)


def server_with(habit, **options):
    return ScriptedServer([], habit=lambda request: habit(request) or competent(request), **options)


def ask(server, *options):
    """The opening search finds no evidence, so the model has to call."""
    return main(["ask", "What is Pluto?", "--base-url", server.url, *options])


def refusing(field, message):
    return lambda request: field in request and failure(400, message)


def bare_results(request):
    return [each for each in request["messages"] if each["role"] == "tool" and "tool_call_id" not in each]


def ollama_with_qwen(request):
    return "tools" not in request and not has_evidence(request["messages"]) and failure(500, "EOF")


def gemini(request):
    error = {"code": 400, "message": "* contents[2].parts[0].function_response.name: Name cannot be empty."}
    return bare_results(request) and Response(400, [{"error": error}])


def llama_template(request):
    roles = {each["role"] for each in request["messages"]}
    complaint = "\nWhile executing CallExpression at line 19:\nError: Jinja Exception: roles must alternate"
    return roles & {"tool", "system"} and failure(500, complaint)


def template_that_drops_results(request):
    kept = [each for each in request["messages"] if each not in bare_results(request)]
    entry = competent(request | {"messages": kept})
    read = len(json.dumps([kept, request.get("tools")])) // 3
    message = {"content": entry} if isinstance(entry, str) else entry
    return completion(message, usage={"prompt_tokens": read, "total_tokens": read + 50})


def first_turn(message):
    return lambda request: not has_evidence(request["messages"]) and message


def with_arguments(text):
    message = native(SEARCH)
    message["tool_calls"][0]["function"]["arguments"] = text

    def habit(request):
        for sent in request["messages"]:
            for each in sent.get("tool_calls", []):
                json.loads(each["function"]["arguments"])
        return first_turn(message)(request)

    return habit


def strict_about_fields(request):
    if any("reasoning" in each for each in request["messages"]):
        return failure(400, "'messages.2' : property 'reasoning' is unsupported")
    return first_turn(native(SEARCH, reasoning="Look it up."))(request)


ACTION = call(SEARCH).partition("</think>\n")[2]
BARE_BACKSLASH = r'{"command": "rg \"Utz\w+\" corpus.jsonl | head -n 3"}'
HABITS = {
    "openai temperature": refusing("temperature", "Unsupported value: 'temperature' does not support 0.6"),
    "openai max_tokens": refusing("max_tokens", "Unsupported parameter: 'max_tokens'."),
    "openai bare result": lambda request: bare_results(request) and failure(400, "Invalid parameter"),
    "claude top_p": refusing("top_p", "`temperature` and `top_p` cannot both be specified for this model."),
    "claude think": lambda request: (
        "<think>" in request["messages"][0]["content"] and completion({}, "refusal")
    ),
    "ollama qwen": ollama_with_qwen,
    "ollama no tools": refusing("tools", "registry.ollama.ai/library/gemma3:latest does not support tools"),
    "gemini": gemini,
    "openrouter no tools": lambda request: (
        "tools" in request and failure(404, "No endpoints found that support tool use.")
    ),
    "vllm no parser": refusing("tools", '"auto" tool choice requires --enable-auto-tool-choice'),
    "llama-server template": llama_template,
    "dropped results": template_that_drops_results,
    "plain answer": lambda request: has_evidence(request["messages"]) and "Utzon",
    "fenced call": first_turn(
        f'```json\n{{"name": "shell", "arguments": {json.dumps({"command": SEARCH})}}}\n```'
    ),
    "call in reasoning": first_turn({"content": None, "reasoning": f"Search.\n{ACTION}"}),
    "bare backslash": first_turn(
        f'<tool_call>{{"name": "shell", "arguments": {BARE_BACKSLASH}}}</tool_call>'
    ),
    "bare backslash, native": with_arguments(BARE_BACKSLASH),
    "two objects": first_turn(
        ACTION.replace("}}\n", '}}\n{"name": "shell", "arguments": {"command": "ls"}}\n')
    ),
    "two objects, native": with_arguments(json.dumps({"command": SEARCH}) + '{"command": "ls"}'),
    "no extra fields": strict_about_fields,
}


@pytest.mark.parametrize("mode", [[], ["--exact"]], ids=["assisted", "exact"])
@pytest.mark.parametrize("habit", HABITS)
def test_ask_gets_its_answer(habit, mode, capsys):
    with server_with(HABITS[habit]) as server:
        status = ask(server, *mode)
    out, err = capsys.readouterr()
    assert (status, out) == (0, "Utzon\n"), err
    assert "Sources:" in err


def test_a_model_that_keeps_to_no_text_protocol_is_offered_the_function(capsys):
    with server_with(lambda request: "tools" not in request and "I cannot browse.") as server:
        assert (ask(server), capsys.readouterr().out) == (0, "Utzon\n")


def test_every_call_is_answered_by_its_id_and_the_message_goes_back_as_it_came():
    message = native(
        "rg -c Eiffel corpus.jsonl", SEARCH, reasoning_content="Hm.", reasoning_details=[{"data": "x"}]
    )
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln"}}
    with server_with(first_turn(message)) as server:
        assert ask(server) == 0
    _, _, sent, count, passages = server.requests[-1]["messages"]
    assert sent == {"role": "assistant", **message}
    assert [count["tool_call_id"], passages["tool_call_id"]] == [each["id"] for each in message["tool_calls"]]
    assert json.loads(count["content"])["stdout"].strip().isdecimal() and EVIDENCE in passages["content"]


def test_exact_mode_keeps_the_papers_wire_format():
    with server_with(lambda request: None) as server:
        assert ask(server, "--exact") == 0
    assert list(server.requests[-1]) == ["model", "messages"]
    assert server.requests[-1]["messages"][2] == {"role": "assistant", "content": call(SEARCH)}
    assert len(bare_results(server.requests[-1])) == 1


def test_a_format_that_was_chosen_is_not_changed(capsys):
    with server_with(ollama_with_qwen) as server:
        assert ask(server, "--tool-format", "text") == 2
    assert "500: EOF" in capsys.readouterr().err and len(server.requests) == 1


def test_a_server_that_takes_one_sampling_setting_keeps_the_temperature():
    with server_with(HABITS["claude top_p"]) as server:
        assert ask(server, "--temperature", "0.2", "--top-p", "0.9") == 0
    assert (server.requests[-1]["temperature"], "top_p" in server.requests[-1]) == (0.2, False)


def test_an_error_that_echoes_the_request_does_not_blame_its_settings():
    def habit(request):
        detail = [{"loc": ["body", "messages", 3, "role"], "msg": "Unknown role", "input": request}]
        return bare_results(request) and Response(422, {"detail": detail})

    with server_with(habit) as server:
        assert ask(server, "--exact", "--temperature", "0") == 0
    assert {request["temperature"] for request in server.requests} == {0}


def test_fields_and_headers_go_with_every_request():
    options = [
        "--extra-body",
        '{"seed": 7, "temperature": 0.1}',
        "--header",
        "X-Team: a:b",
        "--header",
        "X-B:c",
    ]
    with server_with(lambda request: None) as server:
        assert ask(server, *options) == 0
    assert {(each["seed"], each["temperature"]) for each in server.requests} == {(7, 0.1)}
    assert (server.headers["X-Team"], server.headers["X-B"]) == ("a:b", "c")


def test_a_teacher_is_sent_headers_and_no_file_keeps_them(tmp_path):
    options = ["--corpus", str(DEMO_CORPUS), "--out-dir", str(tmp_path), "--header", "X-Token: very-secret"]
    with ScriptedServer(lambda _: failure(401, "very-secret is wrong")) as server:
        assert main(["corpus", "questions", "--base-url", server.url, *options]) == 2
    assert server.headers["X-Token"] == "very-secret"
    assert not any(b"very-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        (["--header", "secret"], "'NAME: VALUE'"),
        (["--header", "X-Key: “secret”", "--model", "ollama:m"], "characters that no header may have"),
        (["--header", "X-Key: secret"], "--header is for a model on a server"),
        (["--extra-body", "[]"], "a JSON object"),
    ],
)
def test_a_bad_header_or_field_is_refused(options, shown, capsys):
    with suppress(SystemExit):
        main(["ask", "Who?", *options])
    err = capsys.readouterr().err
    assert shown in err and "secret" not in err


def test_a_cap_on_tokens_takes_the_name_that_the_server_wants():
    message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    with server_with(refusing("max_tokens", message)) as server:
        assert ask(server, "--max-tokens-per-turn", "99") == 0
    assert [sent.get("max_completion_tokens") for sent in server.requests] == [None, 99, 99]


@pytest.mark.parametrize(
    ("response", "shown"),
    [
        (
            Response(
                400,
                {
                    "error": {
                        "message": "Provider returned error",
                        "metadata": {"raw": '{"error": {"message": "Your credit balance is too low"}}'},
                    }
                },
            ),
            "Provider returned error: Your credit balance is too low",
        ),
        (Response(200, {"error": {"code": 402, "message": "Insufficient credits"}}), "402: Insufficient"),
        (Response(400, [{"error": {"message": "API key not valid."}}]), "not valid. (no key was sent"),
        (
            Response(429, {"error": {"message": "Pay first.", "code": "insufficient_quota"}}),
            "429: Pay first.",
        ),
        (Response(400, {"error": "No models loaded"}), "400: No models loaded"),
        (completion({"content": ""}, "content_filter"), "declined to answer: content_filter"),
        (failure(400, "\x1b[2Jwiped"), "\\x1b[2Jwiped"),
        (events({"content": "Utz"}, {"error": {"message": "Gone", "code": 403}}), "403: Gone"),
    ],
)
def test_the_providers_real_error_is_shown(response, shown, capsys):
    with server_with(lambda request: response) as server:
        assert ask(server) == 2
    assert shown in capsys.readouterr().err and len(server.requests) == 1


def server_that_cuts(limit, seen):
    """The system message and the last stay, and the oldest others go."""

    def habit(request):
        system, *kept = request["messages"]
        while (read := len(json.dumps([system, kept, request.get("tools")])) // 4) > limit and kept[1:]:
            del kept[0]
        seen.append(kept)
        turns = sum(each["role"] == "assistant" for each in request["messages"])
        if kept[0]["role"] != "user":
            message = {"content": "What was the question?"}
        elif turns < 4:
            command = f"head -n {25 * turns + 25} corpus.jsonl | tail -n 25"
            message = native(command) if "tools" in request else {"content": call(command)}
        else:
            message = {"content": answer("Utzon")}
        usage = {"prompt_tokens": read, "total_tokens": read + 40}
        return completion(message, usage=usage)

    return habit


@pytest.mark.parametrize("size", [{}, {"max_model_len": 4096}])
def test_a_context_that_is_silently_cut_is_noticed_and_kept_to(size, capsys, caplog):
    seen = []
    with ScriptedServer([], habit=server_that_cuts(4096, seen), models=[{"id": "m", **size}]) as server:
        assert (ask(server), capsys.readouterr().out) == (0, "Utzon\n")
    assert caplog.text.count("a larger context") == 1
    assert "dropped to make room" in json.dumps(seen[-1])
    # A server that says how large its context is never has to cut.
    assert all(kept[0]["role"] == "user" for kept in seen) == bool(size)


def test_in_exact_mode_a_cut_context_ends_the_question_and_says_what_to_do(capsys):
    with ScriptedServer([], habit=server_that_cuts(6000, [])) as server:
        assert ask(server, "--exact") == 1
    err = capsys.readouterr().err
    assert "silently cut" in err and "a larger context" in err


def test_after_an_overflow_the_results_are_shortened(capsys):
    def habit(request):
        if len(json.dumps(request["messages"])) > 5000:
            return failure(400, "This model's maximum context length is 1250 tokens.")
        return first_turn(native("head -n 60 corpus.jsonl"))(request)

    with server_with(habit) as server:
        assert (ask(server), capsys.readouterr().out) == (0, "Utzon\n")


@pytest.mark.parametrize("tokens", [0, 10, 500])
def test_a_count_of_tokens_that_never_changes_is_not_taken_for_a_cut(tokens, capsys, caplog):
    def habit(request):
        entry = competent(request)
        message = {"content": entry} if isinstance(entry, str) else entry
        return completion(message, usage={"prompt_tokens": tokens, "total_tokens": tokens + 5})

    with ScriptedServer([], habit=habit) as server:
        assert (ask(server), capsys.readouterr().out, caplog.text) == (0, "Utzon\n", "")
    assert len(server.requests) == 2


def test_a_hung_request_is_reported_and_tried_once_more(capsys, caplog):
    over = threading.Event()
    with server_with(lambda request: over.wait(60) and None) as server:
        assert ask(server, "--request-timeout", "1") == 2
        over.set()
    assert "still waiting" in caplog.text and "in 1 s. --request-timeout" in capsys.readouterr().err
    assert len(server.requests) == 2


@pytest.fixture
def evaluation(tmp_path):
    rows = [{"question": f"Who designed opera house {n}?", "answer": "Utzon"} for n in range(30)]
    (tmp_path / "q.json").write_text(json.dumps(rows))
    (tmp_path / "corpus.txt").write_text(f"Utzon was a {EVIDENCE}.\n")

    def evaluation(server):
        paths = [
            "--input",
            tmp_path / "q.json",
            "--corpus",
            tmp_path / "corpus.txt",
            "--out-dir",
            tmp_path / "out",
        ]
        assert main(["eval", *map(str, paths), "--base-url", server.url]) == 0
        return json.loads((tmp_path / "out" / "overall.json").read_text())

    return evaluation


def test_eval_says_once_that_the_papers_temperature_was_refused_and_records_it(evaluation, caplog):
    with server_with(HABITS["openai temperature"]) as server:
        overall = evaluation(server)
    assert server.requests[0]["temperature"] == 0.6 and "top_p" not in server.requests[0]
    assert (overall["micro_f1"], overall["refused_settings"]) == (1, ["temperature"])
    assert caplog.text.count("refused temperature 0.6") == 1


def test_eval_records_the_format_that_it_fell_back_on(evaluation):
    with server_with(ollama_with_qwen) as server:
        overall = evaluation(server)
    assert (overall["micro_f1"], overall["tool_formats"]) == (1, {"native": 30})


def test_a_rate_limit_loses_no_question(evaluation):
    accepted, lock = [], threading.Lock()

    def habit(request):
        with lock:
            if sum(at > time.monotonic() - 0.2 for at in accepted) >= 12:
                return Response(429, {"error": {"message": "Rate limit reached"}}, {})
            accepted.append(time.monotonic())
        return None

    with server_with(habit) as server:
        overall = evaluation(server)
    assert (overall["micro_f1"], overall["stop_reasons"]) == (1, {"answer": 30})
    assert len(server.requests) > len(accepted) == 60
