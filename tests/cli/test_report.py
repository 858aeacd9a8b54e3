"""The page, in a real browser."""

import json
from dataclasses import replace

import pytest

from grepseek import Corpus
from grepseek.agent.loop import Agent
from grepseek.cli.main import main
from grepseek.evaluation.runner import evaluate
from grepseek.runs.named_questions import QuestionSet
from grepseek.runs.questions import Question
from tests.scripted import ScriptedModel, answer, call

HOSTILE = "</script><!-- packs --><script>hacked=1</script><img src=//127.0.0.1:9/x onerror=hacked=2>{{7*7}}"
PASSAGES = ['"Zürich"\nZürich lies on the Limmat, in the north.', f"Trap\nA trap: {HOSTILE}"]
QUESTIONS = [
    Question("river", "Which river runs through Zürich?", ("Limmat",)),
    Question(HOSTILE, f"Trap {HOSTILE}", (HOSTILE,)),
    Question("lost", "What never ends?", ("no",)),
]
SCRIPTS = {
    "Which": [
        call("rg -F 'Z\\u00fcrich' corpus.jsonl | rg -i 'LIES.*north' | head -n 3"),
        answer("the Limmat"),
    ],
    "Trap": [call(f"rg -F '{HOSTILE}' corpus.jsonl", HOSTILE), answer("img onerror")],
    "What": [
        call("rg -F north corpus.jsonl | rg -v Paris"),
        f"<tool_call>{HOSTILE}",
        call("rg -F x corpus.jsonl"),
    ],
}


@pytest.fixture
def show(browser, capsys):
    """Makes a report and opens it. The page may raise no error and ask for no other file."""
    page = browser.new_page()
    page.set_default_timeout(120_000)
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or problems.append(request.url))

    def show(*folders):
        assert main(["report", *map(str, folders)]) == 0
        page.goto(f"file://{capsys.readouterr().out.strip()}")
        page.wait_for_selector("#detail h3")
        return page

    yield show
    page.close()
    assert problems == []


def run(folder, scripts=SCRIPTS, questions=QUESTIONS, name="set"):
    def script(messages):
        return scripts[messages[1]["content"].split()[1]][len(messages) // 2 - 1]

    corpus = folder.with_suffix(".jsonl")
    corpus.write_text(
        "".join(json.dumps({"id": f"p{n}", "contents": text}) + "\n" for n, text in enumerate(PASSAGES))
    )
    with Corpus(corpus) as searcher:
        agent = Agent(searcher, ScriptedModel(script), max_turns=3)
        evaluate(agent, [QuestionSet(name, questions)], folder, settings={"model": HOSTILE}, parallel=1)
    return folder


def rows_of(folder):
    return [json.loads(line) for line in (folder / "set/predictions.jsonl").read_bytes().splitlines()]


def write_rows(path, rows):
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def opened(page, question):
    page.wait_for_selector(f"#detail h3:has-text('{question}')")
    return page.locator("#detail")


def test_scores_plots_filters_and_highlights(show, tmp_path):
    page = show(run(tmp_path / "run"))
    assert texts(page, "#scores tr")[1] == "set 3 0.333 0.000 to 1.000 0.333 0.000 to 1.000 67% 50%"
    assert texts(page, "#stops tr") == ["answer 2", "max turns 1"]
    assert page.locator(".histogram i").count() > 0
    seen = "p0ZürichZürich lies on the Limmat, in the north."
    assert texts(page, ".output p") == [seen, f"id {seen}"]  # in the search's output, and as the source
    assert texts(page, ".output mark:not(.gold)") == ["Zürich", "Zürich", "lies", "north"]
    assert texts(page, ".output mark.gold") == ["Limmat", "Limmat"]

    page.select_option("#stop", "max_turns")
    detail = opened(page, "What never").inner_text()
    assert "Malformed turn" in detail
    assert "not run" in detail
    assert texts(page, ".output mark") == ["north"]
    page.select_option("#grade", "right")
    assert (page.inner_text("#count"), page.inner_text("#detail")) == ("none match", "")
    page.select_option("#stop", "")
    page.select_option("#grade", "")
    page.fill("#text", "PARIS rg")
    assert texts(page, "#list p") == ["What never ends?"]


def test_text_from_a_run_stays_text(show, tmp_path):
    page = show(run(tmp_path / "run", name="<img src=x>"))
    page.click("#list button >> nth=1")
    opened(page, "Trap")
    for selector in ("header", "#detail h3", ".thought >> nth=0", ".command", ".output"):
        assert HOSTILE in page.inner_text(selector)
    assert "<img src=x>" in page.inner_text("#scores")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.hacked") is None


def test_two_runs_are_paired_and_flips_can_be_read(show, tmp_path):
    changed = {**SCRIPTS, "Which": [answer("Rhine")], "What": [answer("No.")], "New": [answer("no")]}
    more = [
        *reversed(QUESTIONS),
        replace(QUESTIONS[2], id="new", question="New ?"),
        replace(QUESTIONS[2], id="2"),
    ]
    page = show(run(tmp_path / "a"), run(tmp_path / "b", changed, more, name="renamed"))
    change = "+0.000 -1.000 to +1.000"
    assert texts(page, "#comparison tr")[1:] == [
        f"set 3 0.333 0.333 {change} {change} 1 1 no clear difference"
    ]
    page.select_option("#grade", "flipped")
    assert texts(page, "#list small") == ["the Limmat → Rhine", "no answer (max turns) → No."]
    page.select_option("#grade", "gained")
    opened(page, "What never")
    assert texts(page, ".verdict b") == ["no answer (max turns)", "No."]


def test_the_references_output_with_a_torn_last_line(show, tmp_path):
    ours = {"stop_reason", "mode", "tool_output_unit", "format_version"}
    rows = [{key: row[key] for key in row.keys() - ours} for row in rows_of(run(tmp_path / "run"))]
    crash = {"id": "c", "question": "Crash?", "finish_reason": "exception", "error": "Boom", "messages": []}
    write_rows(tmp_path / "theirs/nq/predictions.jsonl", [*rows, crash])
    with (tmp_path / "theirs/nq/predictions.jsonl").open("a") as file:
        file.write('{"id": "torn", "quest')
    page = show(tmp_path / "theirs")
    assert texts(page, "#stops tr") == ["answer 2", "max turns 1", "exception 1"]
    page.click("#list button >> nth=3")
    assert "Boom" in opened(page, "Crash").inner_text()


def test_a_cold_start_with_sources(show, tmp_path):
    row = rows_of(run(tmp_path / "run"))[0]
    kept = {key: row[key] for key in ("id", "question", "f1", "em", "messages")}
    sources = [{"title": "Notes", "file": "a.pdf", "page": 3, "text": "By the Limmat."}]
    write_rows(tmp_path / "cold/sft.jsonl", [{**kept, "gold_answer": "Limmat", "sources": sources}])
    page = show(tmp_path / "cold")
    assert texts(page, ".verdict b") == ["the Limmat"]
    assert texts(page, ".output p")[1] == "file a.pdf, page 3NotesBy the Limmat."
    assert page.locator("#latency").count() == 0


def test_a_long_run_is_paged_and_every_row_finds_its_trajectory(show, tmp_path):
    def row(n):
        messages = [{"role": "assistant", "content": answer(f"a{n}", f"thought {n}")}]
        return {
            "id": n,
            "question": f"q{n}?",
            "finish_reason": "answer",
            "total_time_s": n,
            "messages": messages,
        }

    write_rows(tmp_path / "long/set/predictions.jsonl", map(row, range(1050)))
    page = show(tmp_path / "long/set")
    assert page.locator("#list button").count() == 100
    page.click("#next")
    assert "thought 100" in opened(page, "q100?").inner_text()
    page.press("#list button >> nth=0", "ArrowUp")
    assert "thought 99" in opened(page, "q99?").inner_text()
    page.select_option("#order", "slowest")
    assert "thought 1049" in opened(page, "q1049?").inner_text()
    assert page.inner_text("#count") == "1–100 of 1,050"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "has no rows yet"),
        ([{"id": "q1", "question": "Only a question?"}], "cannot read row 'q1'"),
        ([{"id": "q1", "question": "?", "finish_reason": "answer", "f1": "high"}], "cannot read row 'q1'"),
        ([{"id": "q1", "question": "?", "finish_reason": "answer", "f1": float("nan")}], "not a number"),
        ([{"id": "q1", "question": "?", "messages": ["hello"]}], "not a conversation"),
        (["text"], "line 1"),
    ],
)
def test_what_is_no_run_is_refused_and_leaves_no_page(tmp_path, capsys, rows, message):
    assert main(["report", str(tmp_path)]) == 2
    assert "holds no predictions.jsonl" in capsys.readouterr().err
    write_rows(tmp_path / "set/predictions.jsonl", rows)
    assert main(["report", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
