import json

from grepseek.cli.main import main
from grepseek.evaluation.answered import Answered, Guess, at_each_threshold


def test_each_threshold_gives_the_surest_and_never_parts_a_tie():
    rated = [(0.9, True), (0.7, False), (0.7, True), (0.2, False), (None, False)]
    guesses = [Guess(False, is_right, confidence) for confidence, is_right in rated]
    assert at_each_threshold(guesses) == [Answered(1 / 5, 1), Answered(3 / 5, 2 / 3), Answered(4 / 5, 1 / 2)]
    assert Answered.of(guesses) == Answered(0, None)


def test_a_large_run_is_drawn_with_few_points_and_ends_at_its_last():
    points = at_each_threshold([Guess(True, at % 2 == 0, at / 10_000) for at in range(1, 10_001)])
    assert len(points) <= 400 and points[-1] == Answered(1, 0.5)


def test_the_report_plots_a_run_only_if_it_was_checked(tmp_path):
    row = {"question": "Who?", "prediction": "Ann", "finish_reason": "answer", "f1": 1.0, "em": True}
    unsure = {"prediction": None, "stop_reason": "not_sure", "withheld": "Bob", "f1": 0.0, "confidence": 0.3}
    runs = {"plain": [row], "checked": [row | {"confidence": 0.9}, row | unsure]}
    for name, rows in runs.items():
        (folder := tmp_path / name).mkdir()
        lines = (json.dumps(each | {"id": at}) + "\n" for at, each in enumerate(rows))
        (folder / "predictions.jsonl").write_text("".join(lines))
        assert main(["report", str(folder)]) == 0
    assert "<polyline" not in (tmp_path / "plain/report.html").read_text()
    page = (tmp_path / "checked/report.html").read_text()
    assert 'points="150.0,0.0 300.0,60.0 "' in page and "translate(150.0,0.0)" in page
    assert "withheld: Bob" in page
