"""Each document is a file of its text, for a program, a model and an MCP client."""

import json
import pickle
from dataclasses import asdict

import openpyxl
import pytest

from grepseek import Agent, Browser, open_corpus
from grepseek.serving.mcp import build_server
from grepseek.serving.ui.passages import evidence
from tests.folders import pdf, saved, write_folder
from tests.scripted import ScriptedModel, answer, call
from tests.serving.server import Server
from tests.serving.test_mcp import session

WRAPPED = ["The agency has rated all of our long term notes and the", "Company agrees with Moody's."]
ROWS = "id,note\n" + "1,hello\n" * 300
TOKEN = "ghp_" + "Zq7Xk2Lm9Pw4Rt6Yb8Nc1Vd3Fg5Hj0Sa2Ue4"


def sheet():
    book = openpyxl.Workbook()
    book.active.title = "Costs"
    for row in (["item", "price"], ["Tea", 2], [], ["Kettle", 30]):
        book.active.append(row)
    return saved(book)


FILES = {
    "Acme invoices.txt": "".join(f"Invoice INV-{n:04} was paid on time, as agreed.\n" for n in range(200)),
    "reports/a 2022.pdf": pdf(["Cover."], ["Net sales were 500 million.", *WRAPPED, "Net sales rose."]),
    "reports/b 2022.pdf": pdf(["Net sales were 35 million."]),
    "notes/rating.md": "# Rating\n\nSee [the **agency**](https://example.org/moodys).\n\nMoody’s agrees.\n",
    "src/main.go": 'package main\n\nfunc GetStrategy(a int) {\n\treturn errors.New("no")\n}\n\nfunc b() {}\n',
    "src/empty.go": "",
    "costs.xlsx": sheet(),
    "page.html": "<ul><li>One <b>bold</b>\nword</li>\n<li>Two</li></ul>",
    "photos/cat.png": b"\x89PNG",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("texts"), FILES)


@pytest.fixture(scope="module", params=["here", "on a server"])
def corpus(folder, request):
    if request.param == "here":
        with open_corpus(folder) as opened:
            yield opened
    else:
        with Server(folder) as server, server.connect() as client:
            yield client


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("rg -o 'INV-[0-9]+' | wc -l", "200\n"),
        ("rg -c Acme", ""),
        ("rg -c '^func '", "src/main.go:2\n"),
        ("""rg -c -F 'errors.New("'""", "src/main.go:1\n"),
        ("rg -n -F 'func GetStrategy('", "src/main.go:3:func GetStrategy(a int) {\n"),
        (
            "rg -m 1 -H -o 'Net sales' reports/*2022*.pdf",
            "reports/a 2022.pdf:Net sales\nreports/b 2022.pdf:Net sales\n",
        ),
        (
            "cat 'reports/a 2022.pdf'",
            f"Cover.\nNet sales were 500 million.\n{' '.join(WRAPPED)}\nNet sales rose.\n",
        ),
        ("cat page.html", "One bold word\nTwo\n"),
        ("cat notes/rating.md", FILES["notes/rating.md"]),
        ("cd src && nl -ba -w1 main.go | head -n 1; echo done", "1\tpackage main\ndone\n"),
        ("rg -l GetStrategy | xargs wc -l", "7 src/main.go\n"),
        ("ls src", "empty.go\nmain.go\n"),
        ("rg -I -o 'price: [0-9]+' | awk '{sum += $2} END {print sum}'", "32\n"),
        ("rg -c 'sales were' corpus.jsonl", "2\n"),
    ],
)
def test_a_command_means_what_it_does_to_the_real_programs(corpus, command, output):
    result = corpus.run(command)
    assert (result.stdout.decode(), result.stderr) == (output, b"")


@pytest.mark.parametrize(
    ("command", "places"),
    [
        (
            "rg -n 'sales were'",
            [{"file": "reports/a 2022.pdf", "page": 2}, {"file": "reports/b 2022.pdf", "page": 1}],
        ),
        ("cd reports && grep Cover *", [{"file": "reports/a 2022.pdf", "page": 1}]),
        ("rg Kettle", [{"file": "costs.xlsx", "sheet": "Costs", "line": 4}]),
        ("rg -n -F Two page.html", [{"file": "page.html", "line": 3}]),
        ("rg -n agrees notes", [{"file": "notes/rating.md", "line": 5}]),
        (
            "rg -n agrees notes; echo 'notes/rating.md:1:x'; cd reports && rg -n 35 'b 2022.pdf'",
            [{"file": "notes/rating.md", "line": 5}, {}, {"file": "reports/b 2022.pdf", "page": 1}],
        ),
        (
            "rg Nowhere || rg Cover && rg -n Two page.html",
            [{"file": "reports/a 2022.pdf", "page": 1}, {"file": "page.html", "line": 3}],
        ),
        ("printf 1; rg -n Two page.html", [{}]),
    ],
)
def test_every_line_knows_its_place(corpus, command, places):
    assert [hit.fields for hit in corpus.run(command).hits] == places


def test_assisted_counts_and_lists_take_in_the_spellings_that_it_finds(corpus):
    found = {hit.file for hit in corpus.run("""rg -i -F "Moody's" """, assist=True).hits}
    listed = corpus.run("""rg -l -i -F "Moody's" """, assist=True)
    assert set(listed.stdout.decode().splitlines()) == found == {"notes/rating.md", "reports/a 2022.pdf"}
    assert "spellings" in listed.notice
    counted = corpus.run("""rg -F "Moody's" | wc -l""", assist=True)
    assert counted.stdout == b"2\n" and "it prints 1." in counted.notice
    assert corpus.run("""rg -c -s -F "Moody's" """, assist=True).stdout == b"reports/a 2022.pdf:1\n"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("rg -n agency | tail -n +50", "The first stage found lines"),
        ("rg -l agency notes | xargs rg -n kettle", "The first stage found lines"),
        ("rg -n AGENCY | sed -n 50p", "Nothing got through every stage"),
        ("rg -l 'See the agency'", "across lines or markup, as in notes/rating.md, line 3."),
        ("rg -n 'see the agency' notes | head", "across lines or markup, as in notes/rating.md, line 3."),
        ("rg -l 'See the agency' reports", "Nothing matched"),
        ("rg -c Acme", "Nothing matched"),
        ("rg -n agency | sort | uniq -d", "The first stage found lines"),
        ("rg -n agency | head -n -5", "The first stage found lines"),
        ("rg -n agency | head -0", "The first stage found lines"),
        ("rg -n Nowhere | sort | uniq -c | head -5", "Nothing matched"),
    ],
)
def test_an_empty_assisted_search_does_not_call_absent_what_is_there(corpus, command, said):
    result = corpus.run(command, assist=True)
    assert not result.stdout and said in result.notice


def test_a_search_that_decides_what_runs_next_stays_exact(corpus):
    assert not corpus.run("rg -q KETTLE && echo found", assist=True).stdout
    assert (
        corpus.run("rg -l KETTLE && rg -l COVER", assist=True).stdout == b"costs.xlsx\nreports/a 2022.pdf\n"
    )


def test_a_file_that_is_there_is_not_called_missing(corpus):
    assert (
        b"cannot be read in a command that names corpus.jsonl"
        in corpus.run("cat page.html corpus.jsonl").stderr
    )
    assert b"src/empty.go is empty" in Browser(corpus).run("read src/empty.go")[1].stderr
    assert b"is empty" not in Browser(corpus).run("read src//main.go")[1].stderr
    assert b"nl -ba" in Browser(corpus).run("read 'a 2022.pdf' lines 2-3")[1].stderr


def test_names_that_could_mislead_are_explained(tmp_path):
    files = {f"package number {n}/__init__.py": "pass\n" for n in range(99)}
    files |= {"cafe\u0301.md": "Tea.\n", "corpus.jsonl": '{"own": "row"}\n'}
    with open_corpus(write_folder(tmp_path, files)) as corpus:
        assert "may mean 99 files" in Browser(corpus).run("wc -l __init__.py")[1].notice
        assert Browser(corpus).run("cat caf\xe9.md")[1].stdout == b"Tea.\n"
        assert [hit.file for hit in corpus.find("tea", paths=["caf\xe9.md"]).hits] == ["cafe\u0301.md"]
        assert "write [c]orpus.jsonl" in corpus.run("cat ./corpus.jsonl").notice
        trained = Agent(
            corpus, ScriptedModel([call("rg -F Tea corpus.jsonl"), answer("x")]), assist=True, dialect="paper"
        )
        assert "[c]orpus" not in trained.ask("Which drink?").tool_calls[0].content
        assert corpus.run("cat [c]orpus.jsonl").stdout == b'{"own": "row"}\n'


@pytest.mark.parametrize("program", ["cat", "head", "wc", "ls", "find", "sed -n 1p", "rg x", "grep x", "nl"])
def test_a_name_with_accents_is_recognised_in_a_programs_complaint(tmp_path, program):
    with open_corpus(write_folder(tmp_path, {"a.md": "Tea.\n", "école/été": b"\x89PNG\0"})) as corpus:
        assert "école/été".encode() in (said := corpus.run(f"{program} école/été").stderr)
        assert b"No such file" not in said


def test_the_body_of_a_message_starts_its_own_line(tmp_path):
    message = "From: ann@example.org\nSubject: About the rent for the flat\n\nDear Sam,\n"
    with open_corpus(write_folder(tmp_path, {"rent.eml": message})) as corpus:
        assert corpus.run("rg -n '^Dear' rent.eml").stdout == b"2:Dear Sam,\n"


def test_assisted_search_ranks_passages_unless_only_the_lines_have_the_text(corpus):
    ranked = corpus.run("rg -F 'net sales' reports | head -n 1", assist=True, question="35 million")
    assert [hit.id for hit in ranked.hits] == ["reports/b 2022.pdf#1"]
    assert not corpus.run("rg -F 'net sales' notes", assist=True).stdout
    assert corpus.run("rg -F example.org/moodys", assist=True).stdout.startswith(b"notes/rating.md:See [the")


@pytest.mark.parametrize("assist", [True, False])
@pytest.mark.parametrize(
    ("command", "paths", "files"),
    [
        ("rg -e million 'a 2022.pdf'", [], ["reports/a 2022.pdf"]),
        ("grep -n million *.PDF", [], ["reports/a 2022.pdf", "reports/b 2022.pdf"]),
        ("rg -n million '**/{b,X}*'", [], ["reports/b 2022.pdf"]),
        ("rg million", ["b 2022.pdf"], ["reports/b 2022.pdf"]),
        ("rg -n -U million reports", ["b 2022.pdf", "src"], ["reports/b 2022.pdf"]),
        ("cat 'reports/a 2022.pdf'", ["b 2022.pdf"], []),
    ],
)
def test_a_model_may_name_files_loosely_and_paths_confine_it(corpus, command, paths, files, assist):
    _, result = Browser(corpus, assist=assist).run(command, paths)
    assert sorted(hit.file for hit in result.hits) == files


def test_what_has_no_text_is_not_taken_for_absent(corpus):
    assert b"no text was found" in corpus.run("cat photos/cat.png").stderr
    assert b"whose text could be read" in corpus.run("ls photos").stderr
    assert "the nearest are src/main.go" in Browser(corpus).run("cat src/maim.go")[1].notice
    assert Browser(corpus, assist=True).run("find src")[1].stdout == b"src\nsrc/empty.go\nsrc/main.go\n"


@pytest.mark.parametrize("assist", [True, False])
@pytest.mark.usefixtures("no_opening_search")
def test_a_general_model_is_taught_paths_sees_no_json_and_gets_the_page(corpus, assist):
    turns = [call("read 'a 2022.pdf' page 1"), call("rg -n 'sales were 5'"), answer("500 million")]
    trajectory = Agent(corpus, ScriptedModel(turns), assist=assist, dialect="general").ask(
        "What were the sales?"
    )
    read, found = (json.loads(turn.content)["stdout"] for turn in trajectory.turns[1::2])
    assert read == "a 2022: Cover. [reports/a 2022.pdf, page 1]\n"
    assert found == "reports/a 2022.pdf:2:Net sales were 500 million. [page 2]\n"
    assert [(source["file"], source["page"]) for source in trajectory.sources] == [("reports/a 2022.pdf", 2)]
    prompt = trajectory.messages[0]["content"]
    assert "corpus.jsonl" not in prompt and "arithmetic" in prompt


def test_a_trained_model_sees_the_one_file_that_it_was_trained_on(corpus):
    trajectory = Agent(corpus, ScriptedModel([call("ls; rg -c million"), answer("x")])).ask("How much?")
    assert json.loads(trajectory.tool_calls[0].content)["stdout"] == "corpus.jsonl\ncorpus.jsonl:2\n"


def test_an_absolute_path_may_lead_through_a_link(corpus, folder, tmp_path):
    (link := tmp_path / "link").symlink_to(folder)
    assert corpus.run(f"rg -l func {link}/src").stdout.decode() == f"{link}/src/main.go\n"
    assert (
        b"outside" in corpus.run(f"ls {link}/..").stderr and b"outside" in corpus.run(f"ls {tmp_path}").stderr
    )


@pytest.mark.usefixtures("no_opening_search")
def test_a_line_is_cited_by_its_page_and_opens_at_its_passage(corpus):
    turns = [call("rg -n agency"), "It is the agency [1][2]."]
    sources = Agent(corpus, ScriptedModel(turns), cite=True).ask("Who rates it?").sources
    assert [(each["file"], each.get("page")) for each in sources] == [
        ("notes/rating.md", None),
        ("reports/a 2022.pdf", 2),
    ]
    for source in sources:
        shown = evidence(corpus, source["file"], "", source["text"], 0)
        assert ["agency" in each["text"] for each in shown["passages"] if each["isMarked"]] == [True]


@pytest.mark.parametrize("assist", [True, False])
def test_an_mcp_client_is_taught_paths_and_sees_no_json(folder, assist):
    async def talk(tools, use):
        assert (
            "corpus.jsonl" not in tools["shell"].description and "{sum += $2}" in tools["shell"].description
        )
        assert await use("shell", command="rg -n Kettle") == (
            False,
            "costs.xlsx:3:item: Kettle; price: 30 [sheet Costs, line 4]",
        )
        for command in ("rg -F million", "read 'b 2022.pdf'", f"cd {folder} && rg -n million reports"):
            failed, text = await use("shell", command=command)
            assert not failed and "35 million" in text and "page 1" in text and '"contents"' not in text

    with open_corpus(folder) as corpus:
        session(build_server(corpus, assist=assist), talk)


@pytest.mark.parametrize(
    ("name", "content", "last"),
    [
        ("link.md", f"[The log](https://example.org/?token={TOKEN})\n\nLast.\n", "3:Last."),
        ("escaped.md", f"Use it:\n\n{TOKEN.replace('_', chr(92) + '_')}\n\nLast.\n", "5:Last."),
        ("long.log", "A line of a log.\n" * 70_000 + f"{TOKEN}\nLast.\n", "70002:Last."),
        (
            "table.md",
            "Hi.\n\n| url | username | password |\n|-|-|-|\n| a.org | ann | Zq7Xk2Lm9 |\n\nLast.\n",
            "7:Last.",
        ),
    ],
)
def test_a_secret_is_taken_out_of_the_text_and_later_lines_keep_their_numbers(tmp_path, name, content, last):
    with open_corpus(write_folder(tmp_path, {name: content})) as corpus:
        assert (
            not corpus.run("rg Zq7Xk2").stdout
            and corpus.run(f"rg -n Last {name}").stdout.decode() == f"{last}\n"
        )
        assert [each[0] for each in corpus.describe().left_out] == [name]


def test_a_client_hears_only_of_the_unread_files_that_it_searched(tmp_path):
    async def talk(tools, use):
        assert await use("shell", command="rg -c text src") == (False, "src/a.py:1")
        assert "scan.pdf" not in (await use("find", words="text", paths="src"))[1]
        for arguments in (
            {"command": "rg text docs src"},
            {"command": "rg text"},
            {"command": "rg text", "paths": "docs"},
        ):
            assert "scan.pdf" in (await use("shell", **arguments))[1]

    files = {"src/a.py": "text", "docs/scan.pdf": pdf(None), "docs/text.png": b"\x89PNG", "docs/b.md": "text"}
    with open_corpus(write_folder(tmp_path, files)) as corpus:
        session(build_server(corpus, assist=True), talk)


def test_a_page_in_a_repository_is_source_and_a_stray_carriage_return_ends_no_line(tmp_path):
    files = {".git/HEAD": "", "a.html": '<p id="top">Hi</p>\n', "b.py": "a\rb\r\nc\n", "mac.txt": "a\rc\r"}
    with open_corpus(write_folder(tmp_path, files)) as corpus:
        assert (
            corpus.run("rg -n -e id= -e '^c$'").stdout
            == b'a.html:1:<p id="top">Hi</p>\nb.py:2:c\nmac.txt:2:c\n'
        )


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.md", f"# Hi <!-- TODO -->\n\n{TOKEN}\n", "# Hi <!-- TODO -->\n\n[secret left out]\n"),
        ("a.csv", f"id,note\n1,hello\n2,{TOKEN}\n", "id,note\n1,hello\n2,[secret left out]\n"),
        (
            "a.jsonl",
            '{"a": 1}\n{"username": "ann", "password": "Zq7Xk2\n{"a": 2}\n',
            '{"a": 1}\n\n{"a": 2}\n',
        ),
        (
            "b.csv",
            ROWS + '2,"x\n\nurl,username,password\na.org,ann,Zq7Xk2\n',
            ROWS[: -8 * 20] + "\n" * 24,
        ),
    ],
    ids=["markdown", "table", "broken record", "broken table"],
)
def test_only_a_secret_or_what_was_not_judged_is_missing_from_a_files_own_lines(
    tmp_path, name, content, text
):
    with open_corpus(write_folder(tmp_path, {name: content})) as corpus:
        assert corpus.run(f"cat {name}").stdout.decode() == text


def test_a_result_can_be_pickled_and_copied(corpus):
    result = corpus.run("rg -n Cover")
    assert pickle.loads(pickle.dumps(result)).hits == result.hits
    assert asdict(result)["placed_by"] == [{"file": "reports/a 2022.pdf", "page": 1}]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("rg -F contents", ""),
        ("rg -F Acme", ""),
        ("rg -F Kettle | rg -v line", "costs.xlsx:item: Kettle; price: 30\n"),
        ("rg -F million | rg -v '^reports/a'", "reports/b 2022.pdf:Net sales were 35 million.\n"),
        ("rg -F Kettle | head -c 10", "costs.xlsx"),
        ("read 'b 2022.pdf' | cut -c1-17", "b 2022: Net sales\n"),
        (
            "rg -I -n -m1 'were 3' '**/*.pdf'; rg -c GetStrategy",
            "1:Net sales were 35 million.\nsrc/main.go:1\n",
        ),
    ],
)
def test_assisted_search_matches_and_shows_nothing_of_the_json(corpus, command, output):
    assert Browser(corpus, assist=True).run(command)[1].stdout.decode() == output


def test_cd_is_not_lost_beside_a_command_that_starts_at_the_top(corpus):
    assert b"from the top" in Browser(corpus).run("cd reports && read 'a 2022.pdf'")[1].stderr


def test_a_line_gets_its_own_file_and_page_or_none(tmp_path):
    files = {"Q1: plan.pdf": pdf(["One."], ["Two."]), "b.pdf": pdf(["Bee."]), "data/corpus.jsonl": '{"a": 1}'}
    with open_corpus(write_folder(tmp_path, files), watch=True) as corpus:
        for command in ("rg Two", "rg -n Two"):
            assert corpus.run(command).hits[0].fields == {"file": "Q1: plan.pdf", "page": 2}
        assert [hit.page for hit in corpus.run("rg -Hn -A1 One Q1*").hits] == [1, 2]
        assert corpus.run("cat Q1* | head -n 1 b.pdf").hits[0].file == ""
        assert corpus.run("cd data && cat corpus.jsonl").stdout == b'{"a": 1}'
        earlier = corpus.run("rg -n Two")
        write_folder(tmp_path, {"Q1: plan.pdf": pdf(["Zero.", "One."], ["Two."])})
        assert corpus.run("rg -n Two").hits[0].page == 2 and earlier.hits[0].page is None
