"""On a repository, definitions come before uses, and line numbers are the file's own."""

import pytest

from grepseek import Browser, open_corpus
from grepseek.corpus import numbered_lines
from tests.folders import write_folder

USE = "\t// GetStrategy is defined to give the strategy.\n\ts%d := GetStrategy(GetStrategy(x))\n"
DEFINITION = "func (r *Registry) GetStrategy(name string) Plan {\n" + "\tstep(name)\n" * 40 + "}\n"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    files = {f"a/get_strategy_{n}.go": "".join(USE % at for at in range(900)) for n in range(12)}
    files |= {"z/registry.go": f"package z\n\n{DEFINITION}", "z/sums.py": "revenue = 5\n\ndef read(): ...\n"}
    files |= {"notes.md": "# Revenue\n\nThe revenue was good. To read a bill, open the bill.\n"}
    with open_corpus(write_folder(tmp_path_factory.mktemp("repository"), files)) as corpus:
        yield corpus


@pytest.mark.parametrize(
    "words",
    ["GetStrategy", "where is GetStrategy defined", "Registry.GetStrategy()", "what calls GetStrategy first"],
)
def test_a_definition_comes_before_a_thousand_uses(repository, words):
    assert repository.find(words).hits[0].file == "z/registry.go"
    assert repository.find(words, per_file=1, top=2).hits[0].file == "z/registry.go"


def test_assisted_search_puts_it_first_unless_it_was_shown_or_filtered_out(repository):
    command = "rg -F GetStrategy corpus.jsonl | head"
    first = repository.run(command, assist=True).hits[0]
    assert (first.file, first.line) == ("z/registry.go", 1)
    assert first not in repository.run(command, assist=True, shown=[first.id]).hits
    assert first not in repository.run(command.replace("|", "| rg -v Registry |"), assist=True).hits
    assert first not in repository.find("GetStrategy", paths=["a"]).hits


@pytest.mark.parametrize("words", ["revenue", "how to read a bill"])
def test_plain_words_are_not_taken_for_names(repository, words):
    assert repository.find(words).hits[0].file == "notes.md"


BODY = "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(60))
ODD_FILES = {
    "crlf": BODY.replace("\n", "\r\n"),
    "form feeds": BODY.replace("\n\n\n", "\n\f\n\n"),
    "mark": "\ufeff" + BODY,
    "blank start": "\n \n" * 700 + BODY,
    "long first line": "# " + "word " * 900 + "\n" + BODY,
    "long lines": BODY.replace("return 7", "return " + "1 + " * 600 + "7"),
    "separators": BODY.replace("return 3", "return '\u2028\x85\x1c\v'"),
    "large": ("# " + "é" * 70 + "\n") * 2000 + BODY,
}


@pytest.mark.parametrize("text", ODD_FILES.values(), ids=ODD_FILES)
def test_line_numbers_are_the_files_own(tmp_path, text):
    (tmp_path / "a.py").write_bytes(text.encode())
    lines = text.removeprefix("\ufeff").split("\n")
    wanted = [f"{line.strip()} (line {at})" for at, line in enumerate(lines, 1) if line.startswith("def ")]
    with open_corpus(tmp_path) as corpus:
        assert Browser(corpus).outline("a.py").split("\n")[1:] == wanted
        for passage in corpus.passages("a.py"):
            assert all(line.strip() in lines[at - 1] for at, line in numbered_lines(passage))
        at = lines.index(next(line for line in lines if "step_41" in line)) + 1
        assert [each.text for each in Browser(corpus).read("a.py", lines=str(at))] == ["def step_41():"]
