import random
import subprocess

import pytest

from grepseek.search.command.parsing import Refusal, Stage, parse, parse_list, quote


def words(command):
    return [list(stage.argv) for stage in parse(command)]


def test_words_are_split_as_bash_splits_them(tmp_path):
    (tmp_path / "corpus.jsonl").touch()
    pieces = [*"a é * ? [c] [^x] corpus.json ./ . # x~ = { } % ! - '|' ';' \"<\" '' \"'\" '\"'".split()]
    pieces += [" ", " ", "\t", "\\ ", "\\\\", "\\'", '"\\""', '"\\n"', "'\\'", '"*"', "$ ", "'$a'", '"\\$a"']
    pieces += ['"a\\\nb"', "x\\\ny"]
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
        ("rg x corpus.jsonl >/dev/null", "Leave it out"),
        ("rg x corpus.jsonl 2>errors", "Leave it out"),
        ("rg x corpus.jsonl 2>/dev/nullx", "Leave it out"),
        ("rg x corpus.jsonl 12>&1", "Leave it out"),
        ("rg x <<END", "Leave it out"),
        ("rg x <(ls)", "Leave it out"),
        ("rg x <", "needs one file"),
        ("rg x corpus.jsonl & ls", "Join stages with |"),
        ("rg x corpus.jsonl &&", "stage is empty"),
        ("; ls", "stage is empty"),
        ("ls;; ls", "stage is empty"),
        ("LC_ALL=en_US.UTF-8 grep x", "is not available"),
        ("rg $\\\nHOME corpus.jsonl", "put the pattern in quotes"),
        ("rg $HOME corpus.jsonl", "put the pattern in quotes"),
        ("rg x{2,4} corpus.jsonl", "put the pattern in quotes"),
        ("uniq {a,b{}}", "does not expand"),
        ("ls ~root/x", "does not expand"),
        ("ls ~", "does not expand"),
        ("rg 'a\nb' corpus.jsonl", "one line"),
        ("rg \ud800", "surrogate"),
        ("python -c 1", "Start each stage with one of: rg, grep"),
        ("rg " + "x" * 2000, "longer than 2000"),
    ],
)
def test_a_refusal_says_what_to_write(command, advice):
    with pytest.raises(Refusal) as refusal:
        parse(command)
    assert advice in str(refusal.value)


def test_shell_habits_become_pipelines_and_stages():
    first, second, third = parse_list(
        "LC_ALL=C egrep a <corpus.jsonl 2>&1 |\n head # note\nls 2> /dev/null || ls;"
    )
    assert first.stages == [Stage(("grep", "-E", "a"), "corpus.jsonl", "merged"), Stage(("head",))]
    assert (second.joint, second.stages) == (";", [Stage(("ls",), None, "dropped")])
    assert (third.joint, parse(third.text)) == ("||", [Stage(("ls",))])
