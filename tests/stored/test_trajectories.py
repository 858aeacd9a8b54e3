"""Trajectories that `ask --json` printed, and rows of an evaluation."""

import json

import pytest

import grepseek
from tests import scripted
from tests.stored import chat
from tests.stored.support import PREDICTIONS, losses, read_json, read_rows

SOURCE = {"file": "survey.pdf", "page": 2, "text": "Vantor Bridge was designed by Ilse Marrow."}


def stored(file):
    return grepseek.Trajectory.from_row(read_json(file))


@pytest.mark.parametrize("file", ["cited.json", "withheld.json"])
def test_a_trajectory_is_read_and_written_again_whole(samples, file):
    row = read_json(file)
    written = json.loads(json.dumps(stored(file).to_row()))
    assert written["format_version"] >= row.pop("format_version")
    assert losses(row, written) == []


def test_a_cited_trajectory_has_its_calls_sources_and_faults(samples):
    cited = stored("cited.json")
    assert (cited.tool_format, cited.stop_reason) == ("native", "answer")
    assert losses([SOURCE | {"number": 1}], cited.sources) == []
    assert losses([SOURCE, {"number": 2, "sheet": "Tolls", "line": 3}], cited.passages) == []
    assert [fault["numbers"] for fault in cited.citation_faults] == [[7]]
    saved = grepseek.as_markdown([cited])
    assert "survey.pdf, page 2" in saved and "never shown" in saved and "Drover" in saved


def test_a_cited_trajectory_is_followed_up(samples):
    with (
        scripted.ScriptedServer(lambda _: "A drover pays 5 pence [2].") as server,
        grepseek.open_corpus("archive") as corpus,
    ):
        agent = grepseek.Agent(corpus, grepseek.open_model(base_url=server.url), cite=True)
        later = agent.ask("What does a drover pay?", history=[stored("cited.json")])
    # The native calls go back as they came, and each result under the id of its call.
    _, _, calls, *results = server.requests[0]["messages"][:5]
    searches = scripted.native(chat.search_for("Vantor Bridge"), chat.search_for("Drover"))
    assert calls["tool_calls"] == searches["tool_calls"]
    assert [each["tool_call_id"] for each in results] == [each["id"] for each in searches["tool_calls"]]
    assert losses([{"number": 2, "file": "tolls.xlsx", "sheet": "Tolls"}], later.sources) == []


def test_a_declined_trajectory_has_its_withheld_answer_and_closest_passages(samples):
    declined = stored("withheld.json")
    assert (declined.stop_reason, declined.answer) == ("not_found", "The documents do not say.")
    assert (declined.withheld, declined.sources) == (chat.ANSWER, [])
    assert losses([SOURCE], declined.closest) == []
    assert "survey.pdf, page 2" in grepseek.as_markdown([declined])


def test_a_row_is_read_and_written_again(samples):
    asked = read_json("trajectory.json")
    trajectory = grepseek.Trajectory.from_row(asked)
    assert (trajectory.question, trajectory.answer, trajectory.mode) == (
        chat.QUESTION,
        chat.ANSWER,
        "assisted",
    )
    assert [turn.command for turn in trajectory.tool_calls] == [chat.search_for("Vantor Bridge")]
    for row in [asked, *read_rows(f"eval-exact/{PREDICTIONS}")]:
        # The scores are eval's, and a later format has another number.
        fields = {key: row[key] for key in row if key not in ("em", "f1", "format_version")}
        written = json.loads(json.dumps(grepseek.Trajectory.from_row(row).to_row()))
        assert losses(fields, written) == [] and written["format_version"] >= row["format_version"]


def test_every_stop_reason_of_38ae881_is_read(samples):
    row = read_json("trajectory.json")
    reasons = "answer max_turns malformed_turn context_overflow model_error search_error exception".split()
    assert [
        grepseek.Trajectory.from_row(row | {"stop_reason": each}).stop_reason for each in reasons
    ] == reasons
