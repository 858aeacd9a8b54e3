"""One odd line sends to the real programs only the commands whose output it could change."""

import pytest

from grepseek import Corpus
from tests.oracle import Engines

EARLY = b"".join(b"line %d of Paris\n" % number for number in range(90_000))
LATE = b"".join(b"row %d of Lyon\n" % number for number in range(9000))
CORPORA = {
    "mark": b"\xef\xbb\xbfline one of Paris\n" + EARLY + b"\xef\xbb\xbfodd Seine\n" + LATE,
    "NUL": EARLY + b"odd \0 Seine\n" + LATE,
    "huge": EARLY + b"odd " + b"word " * 2_000_000 + b"Seine\n" + LATE,
}
ANY_CORPUS = [
    "rg -n 'row 77 of' corpus.jsonl",
    "rg -F Lyon corpus.jsonl | rg -i '^ROW 12' | head -n 3",
    "rg '^line one' corpus.jsonl",
    "rg -c Lyon corpus.jsonl",
    "rg -w -C1 'line 5 of' corpus.jsonl",
    "rg Absent",
    "grep -c 'line 12 of' corpus.jsonl",
    "grep -a -c Seine corpus.jsonl",
    "wc -l corpus.jsonl",
]
# These meet the odd line, or come near it.
TOUCHING = {
    "rg -c Seine corpus.jsonl": {"NUL"},
    "rg 'odd.*Seine' corpus.jsonl | cut -c1-9": {"NUL"},
    "rg Seine corpus.jsonl | rg -c '^odd'": {"NUL", "mark"},
    "rg -B1 -m1 Lyon corpus.jsonl | head -c 20": {"NUL"},
    "rg -o 'Sei\\w+' corpus.jsonl": {"NUL", "huge"},
    "grep 'row 77 of' corpus.jsonl": {"NUL"},
    "rg 'line 12 of'": {"NUL"},
}


@pytest.mark.parametrize("oddity", CORPORA)
def test_the_kernel_keeps_what_it_can_prove(tmp_path, oddity):
    engines = Engines(tmp_path, CORPORA[oddity])
    for command, handed_over in ({command: set() for command in ANY_CORPUS} | TOUCHING).items():
        result = engines.check(command)
        assert (result.route == "programs") == (oddity in handed_over), (command, result.explanation)
        assert result.route == "programs" or "sketch" in result.explanation, command


def test_grep_complains_of_a_distant_nul_even_after_head_has_ended(tmp_path):
    (tmp_path / "c").write_bytes(b"Zebra\nZebra\n" + EARLY * 20 + b"\0\nZebra\n")
    corpus = Corpus(tmp_path / "c")
    corpus.build_sketch()
    assert b"binary file matches" in corpus.run("grep Zebra corpus.jsonl | head -n 1").stderr


def test_the_matches_of_a_long_line_are_left_to_a_program_that_can_be_stopped(tmp_path):
    (tmp_path / "c").write_bytes(b"a b " * 200_000 + b"\n")
    for command in ("grep -o . corpus.jsonl", "rg -o a corpus.jsonl"):
        result = Corpus(tmp_path / "c").run(command, max_bytes=10)
        assert (result.route, result.truncated) == ("programs", True)
