import pytest

from grepseek import Agent, open_corpus
from grepseek.agent.evidence.changed_files import without_changed_sources
from tests.scripted import ScriptedModel, call

LEASE = "# Lease\n\nThe **rent** is 900 euros\na month.\n"


def ask(corpus, *turns, history=()):
    replies = iter(turns)
    agent = Agent(corpus, ScriptedModel(lambda _: next(replies)), cite=True)
    return without_changed_sources(agent.ask("What is the rent?", history=history), history, corpus)


@pytest.mark.parametrize(
    ("raw", "command"), [(False, 'find "rent"'), (False, "rg -n rent"), (True, "rg -n rent")]
)
@pytest.mark.parametrize(
    ("now", "is_sound"),
    [
        (LEASE, True),
        (f"# Parties\n\nAnn lets the flat.\n\n{LEASE}\nNo pets.\n", True),
        (LEASE.replace("900", "9000"), False),
        (LEASE.replace("900", "~~900~~"), False),
        (None, False),
    ],
)
def test_a_source_from_an_earlier_question_must_still_be_in_its_file(tmp_path, raw, command, now, is_sound):
    (tmp_path / "other.txt").write_text("Nothing else.\n")
    (lease := tmp_path / "lease.md").write_text(LEASE)
    with open_corpus(tmp_path, raw=raw) as corpus:
        first = ask(corpus, call(command), "900 euros [1].")
    lease.unlink() if now is None else lease.write_text(now)
    with open_corpus(tmp_path, raw=raw) as corpus:
        second = ask(corpus, call("rg -F zzz"), "900 euros [1].", history=[first])
    changed = "[1] is from lease.md, which has changed since that passage was read."
    assert [fault["problem"] for fault in second.citation_faults] == ([] if is_sound else [changed])
    assert second.sources == (first.sources if is_sound else [])


@pytest.mark.parametrize(
    "line", ['{"id": "7", "contents": "Lease\\nThe rent is 900."}\n', "The rent is 900.\n"]
)
@pytest.mark.parametrize("rent", ["900", "950"])
def test_so_must_one_from_a_file_of_passages(tmp_path, line, rent):
    for name, text in (("old.jsonl", line), ("new.jsonl", line.replace("900", rent))):
        (tmp_path / name).write_text(text)
    with open_corpus(tmp_path / "old.jsonl") as old, open_corpus(tmp_path / "new.jsonl") as new:
        first = ask(old, call("rg -F rent corpus.jsonl"), "900 [1].")
        second = ask(new, call("rg -F zzz corpus.jsonl"), "900 [1].", history=[first])
    assert (len(second.sources), len(second.citation_faults)) == ((1, 0) if rent == "900" else (0, 1))
