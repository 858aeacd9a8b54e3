from grepseek.runs.folder import read_rows
from grepseek.training.rollout import MEASURES
from grepseek.training.verl.rollout_log import new_log_folder, record_rollout, write_metrics


def test_a_resumed_launch_replaces_the_steps_that_it_takes_again(tmp_path):
    measures = dict.fromkeys(MEASURES, 1.0)
    first, second, _died_at_once = (new_log_folder(tmp_path) for _ in range(3))
    for step in (1, 2, 3):
        record_rollout(first, step, "a", 0.0, measures)
    for group, reward in (("a", 1.0), ("a", 0.0), ("b", 1.0), ("b", 1.0)):
        record_rollout(second, 2, group, reward, measures)
    write_metrics(tmp_path)

    rows = [
        (row["step"], row["reward"], row["no_signal_rate"]) for row in read_rows(tmp_path / "metrics.jsonl")
    ]
    assert rows == [(1, 0, 1), (2, 0.75, 0.5)]
    assert (tmp_path / "metrics.png").exists()
