import pytest
from grepseek.agent.dialects.brief.support import is_supported, not_in

from benchmarks.tiny.table import own_answers
from grepseek.agent.episode import Episode
from grepseek.agent.trajectory import StopReason, Trajectory
from grepseek.models.formats.wire import render_answer, render_call
from grepseek.models.record import read_record, save_record
from grepseek.models.settings import Settings
from grepseek.search.result import Result

LEASE = "Lease: The tenant pays a monthly rent of $1,450. Pets are not allowed."
TOWER = "Eiffel Tower: It was built by the company of Gustave Eiffel."


@pytest.mark.parametrize(
    ("question", "answer", "passages", "expected"),
    [
        ("How much is the rent?", "$1,450", [TOWER, LEASE], True),
        ("Are pets allowed?", "no", [LEASE], True),
        ("Are pets allowed?", "Pets are not allowed. So no.", [LEASE], True),
        ("Who founded the Orlock Milling Company?", "Gustave Eiffel", [TOWER], False),
        ("What rent is due on the garage?", "$1,450", [], False),
        ("Who collects the monthly rent?", "tenant", [LEASE], True),
        ("Who collects the monthly rent?", "the bank", [LEASE], False),
    ],
)
def test_an_answer_needs_passages_with_enough_of_the_question(question, answer, passages, expected):
    assert is_supported(question, answer, passages) == expected


@pytest.mark.parametrize(("checks", "strict"), [(True, False), (False, False), (True, True)])
def test_only_a_model_that_asks_for_it_has_its_answer_withheld_and_never_in_training(checks, strict):
    episode = Episode("Who founded Orlock Mill?", Settings(checks_support=checks), strict=strict)
    episode.take_turn(render_call("Search.", "rg Mill corpus.jsonl"))
    episode.take_result(Result(TOWER.encode()))
    episode.take_turn(render_answer("So.", "Gustave Eiffel"))
    stored = Trajectory.from_row(episode.trajectory().to_row())
    assert (stored.stop_reason, stored.answer, stored.withheld) == (
        ("not_found", "The documents do not say.", "Gustave Eiffel")
        if checks and not strict
        else ("answer", "Gustave Eiffel", None)
    )


def test_the_model_card_scores_a_withheld_answer_as_the_models_own():
    scored = {"withheld": "Eiffel", "gold_answers": ["Gustave Eiffel"]}
    declined = Trajectory("Who?", "The documents do not say.", StopReason.NOT_FOUND, **scored)
    (row,) = own_answers({"nq": [declined.to_row() | {"f1": 0.0, "em": 0.0}]})["nq"]
    assert (row["stop_reason"], row["f1"], row["em"]) == ("answer", pytest.approx(2 / 3), 0)


def test_a_word_is_seen_by_its_stem_and_a_number_only_whole():
    assert not_in("Directed in 1234567.", ["director", "1234567", "1234599"]) == ["1234599"]


def test_a_record_keeps_the_check(tmp_path):
    save_record(Settings(system_prompt="Search.", checks_support=True), tmp_path)
    assert read_record(str(tmp_path)).checks_support
