"""Generated folders of mixed formats that change between commands, against the real programs."""

import os
import random
from collections import Counter
from contextlib import nullcontext

import pytest

from grepseek import open_corpus
from grepseek.corpus.documents.build import build_corpus
from grepseek.search.documents import document_search, store, tree
from tests.generated_documents import GeneratedDocuments
from tests.generated_trees import in_path_order
from tests.oracle import oracle, outcome
from tests.seams import TINY_GEOMETRY, sketch_geometry

SEEDS = range(int(os.environ.get("GREPSEEK_TEST_SEEDS", 4)))


@pytest.mark.parametrize("seed", SEEDS)
def test_commands_equal_the_oracle_and_passages_equal_a_fresh_build(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    # A small folder gets what a large one has: a pack, a sketch, and edits that are kept apart.
    monkeypatch.setattr(tree, "LEAST_ARREARS", 6 << 15)
    monkeypatch.setattr(document_search, "SMALLEST_SKETCHED", 1)
    monkeypatch.setattr(
        store.DocumentStore, "is_worth_compacting", lambda each, _: not each.state().older_size
    )
    documents, routes = GeneratedDocuments(tmp_path / "notes", rng), Counter()
    with sketch_geometry(TINY_GEOMETRY), open_corpus(documents.root, watch=True) as watched:
        for round in range(10):
            copy = documents.copy_of_what_is_searched(tmp_path / "copy")
            # Either may be the first to see a change, and must then be followed by the other.
            with (
                open_corpus(documents.root, watch=rng.random() < 0.5)
                if rng.random() < 0.4
                else nullcontext() as other
            ):
                for corpus in filter(None, [watched, other]):
                    for command in ("ls -R", "grep -rc '' | sort", "rg --sort=path -n ''"):
                        assert outcome(corpus.run(command)) == oracle(command, copy), command
                    routes.update(check(documents.command(), corpus, copy) for _ in range(5))
            word = rng.choice(documents.words)
            ranked = watched.run(f"rg -F -w {word} corpus.jsonl | head -n 999", assist=True).stdout
            found = watched.find(word, top=999).stdout
            if round % 3 == 2:
                with monkeypatch.context() as apart:
                    apart.setenv("GREPSEEK_CACHE", str(tmp_path / f"cache{round}"))
                    with open_corpus(build_corpus(documents.root).corpus) as fresh:
                        again = fresh.run(f"rg -F -w {word} corpus.jsonl | head -n 999", assist=True).stdout
                        assert sorted(ranked.splitlines()) == sorted(again.splitlines())
                        whole = fresh.run("cat corpus.jsonl").stdout
                assert set(found.splitlines()) <= set(whole.splitlines())
                assert watched.describe().size == len(whole)
                assert watched.run("cat corpus.jsonl").stdout == whole
            for _ in range(rng.choice([1, 1, 3])):
                documents.change()
    assert routes["sketch"] >= 3


def check(command, corpus, copy):
    """Returns the route that it took."""
    if not (ordered := in_path_order(command, copy)):
        return ""
    result, expected = corpus.run(command), oracle(ordered, copy)
    is_a_race = "|" in command and result.route != "kernel" and (expected[1] or result.stderr)
    assert is_a_race or outcome(result) == expected, f"{command} ({result.explanation})"
    return "sketch" if "with the sketch" in result.explanation else result.route
