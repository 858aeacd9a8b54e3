import random
import subprocess

import pytest

from grepseek.search.command import Refusal, parse, quote


def words(command):
    return [list(stage.argv) for stage in parse(command)]


def test_words_are_split_as_bash_splits_them(tmp_path):
    (tmp_path / "corpus.jsonl").touch()
    pieces = [*"a é * ? [c] [^x] corpus.json ./ . # x~ = { } % ! - '|' ';' \"<\" '' \"'\" '\"'".split()]
    pieces += [" ", " ", "\t", "\\ ", "\\\\", "\\'", '"\\""', '"\\n"', "'\\'", '"*"', "$ ", "'$a'", '"\\$a"']
    rng = random.Random(0)
    tails = ["x " + "".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(400)]
    script = "".join(f"printf '%s\\0' {tail}\necho\n" for tail in tails)
    printed = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    for tail, line in zip(tails, printed.stdout.splitlines(), strict=True):
        assert words(f"cat {tail}") == [["cat", *line.split("\0")[:-1]]], tail


def test_substitutions_inside_quotes_are_text():
    assert words('rg "$HOME `id` $(id)" corpus.jsonl|head') == [
        ["rg", "$HOME `id` $(id)", "corpus.jsonl"],
        ["head"],
    ]


@pytest.mark.parametrize("text", ['say "hi"', "back\\slash\\", "$5 `x` it's", "\\u00e9", "a | b ; c", ""])
def test_a_quoted_word_comes_back_whole(text):
    assert words(f"rg {quote(text)}") == [["rg", text]]


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("", "Write a command such as"),
        ("rg x corpus.jsonl |", "stage is empty"),
        ("rg 'x corpus.jsonl", "never closed"),
        ("rg x corpus.jsonl 2>/dev/null", "Leave it out"),
        ("rg x corpus.jsonl && ls", "joined only by |"),
        ("rg x corpus.jsonl || ls", "joined only by |"),
        ("rg $HOME corpus.jsonl", "put the pattern in quotes"),
        ("rg x{2,4} corpus.jsonl", "put the pattern in quotes"),
        ("uniq {a,b{}}", "does not expand"),
        ("ls ~root/x", "does not expand"),
        ("ls ~", "does not expand"),
        ("ls\nls", "one line"),
        ("rg \ud800", "surrogate"),
        ("python -c 1", "Start each stage with one of: rg, grep"),
        ("rg " + "x" * 2000, "longer than 2000"),
    ],
)
def test_a_refusal_says_what_to_write(command, advice):
    with pytest.raises(Refusal) as refusal:
        parse(command)
    assert advice in str(refusal.value)
