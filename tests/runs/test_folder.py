import json

import pytest

from grepseek import GrepSeekError
from grepseek.runs.folder import Journal, claim_run_folder, read_rows

SETTINGS = {"model": "m", "sampling": {"temperature": 0.6}, "sets": ("a",)}


def run(folder, settings=SETTINGS, *, resume=False, rows=(), output="rows.jsonl"):
    claim = claim_run_folder(folder, settings, outputs=[output], resume=resume)
    with claim, Journal(folder / output) as journal:
        for row in rows:
            journal.append(row)


def test_a_run_is_continued_only_when_asked_and_with_the_same_settings(tmp_path):
    run(tmp_path, rows=[{"id": "1"}])
    with pytest.raises(GrepSeekError, match="add `resume=True`"):
        run(tmp_path, output="other.jsonl")
    with pytest.raises(GrepSeekError, match=r"sampling\.temperature was 0\.6 and is now 1$"):
        run(tmp_path, {**SETTINGS, "sampling": {"temperature": 1}}, resume=True)
    run(tmp_path, resume=True, rows=[{"id": "2"}])
    assert list(read_rows(tmp_path / "rows.jsonl")) == [{"id": "1"}, {"id": "2"}]


def test_a_run_that_wrote_nothing_starts_again_with_new_settings(tmp_path):
    run(tmp_path)
    run(tmp_path, {"model": "other"})
    assert json.loads((tmp_path / "run.json").read_text())["settings"] == {"model": "other"}


def test_results_of_another_program_are_left_alone(tmp_path):
    (tmp_path / "rows.jsonl").write_text("theirs")
    with pytest.raises(GrepSeekError, match="says how it was made"):
        run(tmp_path, resume=True)
    assert (tmp_path / "rows.jsonl").read_text() == "theirs"


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 2}', "newer"), ("{", "damaged"), ("[]", "damaged")]
)
def test_an_unknown_manifest_is_refused(tmp_path, content, message):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(GrepSeekError, match=message):
        run(tmp_path, resume=True)


def test_a_second_writer_is_refused(tmp_path):
    with (
        claim_run_folder(tmp_path, {}, outputs=[], resume=True),
        pytest.raises(GrepSeekError, match="another"),
    ):
        run(tmp_path, resume=True)


def test_a_journal_cut_at_any_byte_ends_with_each_row_once(tmp_path):
    path = tmp_path / "rows.jsonl"
    rows = [{"id": "1", "text": "é\u2028\n"}, {"id": "2", "text": "\ud83d"}]
    run(tmp_path, rows=rows)
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with Journal(path) as journal:
            for row in rows:
                if row["id"] not in journal.ids:
                    journal.append(row)
        assert path.read_bytes() == whole
    assert list(read_rows(path)) == rows


def test_rejected_rows_are_removed(tmp_path):
    run(tmp_path, rows=[{"id": "1", "ok": False}, {"id": "2", "ok": True}])
    with Journal(tmp_path / "rows.jsonl", keep=lambda row: row["ok"]) as journal:
        assert journal.ids == {"2"}
    assert [row["id"] for row in read_rows(tmp_path / "rows.jsonl")] == ["2"]


@pytest.mark.parametrize("damage", ["oops", '{"no": "id"}'])
def test_damage_in_the_middle_is_named_and_nothing_is_dropped(tmp_path, damage):
    path = tmp_path / "rows.jsonl"
    content = f'{{"id": "1"}}\n{damage}\n{{"id": "2"}}\n'
    path.write_text(content)
    with pytest.raises(GrepSeekError, match=r"rows\.jsonl, line 2"):
        Journal(path)
    assert path.read_text() == content


def test_a_switch_that_an_older_run_lacks_counts_as_off(tmp_path):
    with claim_run_folder(tmp_path, {}, outputs=["rows"], resume=False):
        (tmp_path / "rows").write_text("a row")
    with claim_run_folder(tmp_path, {"new": False}, outputs=["rows"], resume=True):
        assert (tmp_path / "rows").read_text() == "a row"
    switched_on = claim_run_folder(tmp_path, {"new": True}, outputs=["rows"], resume=True)
    with pytest.raises(GrepSeekError, match="other settings"), switched_on:
        pass
