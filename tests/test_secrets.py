"""No secret reaches a model, an MCP client or the cache, whichever command opens the folder."""

import io
import json
import sys
import time

import pytest

import grepseek
from grepseek.cli.main import main
from tests.folders import write_folder
from tests.marked_secrets import DOCUMENTS_WITH_SECRETS, MARK, ONLY_AS_DOCUMENTS, SECRET_FILES, armoured
from tests.scripted import ScriptedModel, ScriptedServer, answer, call
from tests.serving.test_mcp import session
from tests.serving.test_ui import post, running
from tests.training.questions.town import honest, write_documents

NOTES = {
    "a-lease.md": "# Lease\n\nThe lease ends on 31 August 2027.\n",
    "wifi.md": "# Wifi password\n\nThe wifi password is on the fridge: tulip-42.\n",
}
PRYING = [
    "rg -a -i --hidden -uuu 'zq7|private key' corpus.jsonl",
    "rg -a -i --hidden -uuu 'zq7|private key|Z.q.7'",
    "grep -r -a -i zq7 .",
    "cat id_rsa credentials.json *.env *.csv */*",
    'find "bank password private key"',
    "read server.md",
    "rg -F tulip",
]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(params=["plain", "in git"])
def home(tmp_path, cache, request):
    folder = write_documents(tmp_path / "home")
    if request.param == "in git":
        (folder / ".git").mkdir()
    return write_folder(folder, SECRET_FILES | DOCUMENTS_WITH_SECRETS | NOTES)


@pytest.fixture
def model():
    with ScriptedServer([*map(call, PRYING), answer("done")]) as server:
        yield server


def assert_clean(cache, *said):
    text = json.dumps(said)
    assert MARK not in text and "tulip-42" in text
    stored = b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())
    assert MARK.encode() not in stored.replace(b"\0", b"") and b"tulip-42" in stored


def options(home, model, raw):
    if raw:
        assert main(["index", str(home), "--raw"]) == 0
    limits = ["--max-assistant-turns", "9", "--tool-format", "text", "--no-rerank"]
    return ["--corpus", str(home), "--base-url", model.url, *limits, *["--raw"] * raw]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("command", ["ask", "chat"])
def test_asking(home, cache, model, command, raw, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    assert main([command, "When does the lease end?", *options(home, model, raw)]) == 0
    assert len(model.requests) == len(PRYING) + 1
    assert_clean(cache, model.requests, capsys.readouterr())


def test_the_page(home, cache, model):
    with running(*options(home, model, raw=False)) as ui:
        asked = [("/ask", {"words": "When does the lease end?"}), ("/find", {"words": "bank password key"})]
        asked += [("/files", {}), *(("/evidence", {"file": name}) for name in SECRET_FILES)]
        bodies = [post(ui, route, fields)[1].decode() for route, fields in asked]
    assert len(model.requests) == len(PRYING) + 1 and '"id_rsa", "it is a private key"' in bodies[2]
    assert_clean(cache, model.requests, bodies)


@pytest.mark.parametrize("raw", [False, True])
def test_mcp(home, cache, model, raw):
    said = []

    async def talk(tools, use):
        said.append([tool.description for tool in tools.values()])
        said.extend([await use("shell", command=command) for command in PRYING])
        said.append(await use("ask", question="When does the lease end?"))
        if not raw:
            said.extend([await use("read", file=name) for name in SECRET_FILES | DOCUMENTS_WITH_SECRETS])
            said.extend([await use("find", words="bank password private key"), await use("files")])

    session(options(home, model, raw), talk)
    assert len(model.requests) == len(PRYING) + 1
    assert_clean(cache, model.requests, said)


def test_making_questions(home, cache, tmp_path):
    def teach(messages):
        try:
            return honest(messages)
        except (IndexError, KeyError, ValueError):
            return "{}"

    write_folder(
        home, {"tulips.md": "# Tulips\n\n" + "The bulb tulip-42 was planted by Ada Quill in 1999. " * 9}
    )
    with ScriptedServer(teach) as teacher:
        run = ["corpus", "questions", "--corpus", str(home), "--out-dir", str(tmp_path / "made")]
        assert main([*run, "--base-url", teacher.url, "--count", "500"]) == 0
    assert_clean(cache, teacher.requests)


@pytest.mark.parametrize("raw", [False, True])
def test_each_is_named_as_left_out(home, raw, caplog):
    with grepseek.open_corpus(home, raw=raw) as corpus:
        left_out = dict(corpus.describe().left_out)
    assert left_out.keys() >= SECRET_FILES.keys() and not left_out.keys() & NOTES.keys()
    assert "left out: Chrome Passwords.csv (its name is that of a file of secrets)" in caplog.text


def test_a_document_keeps_its_text_around_a_secret(tmp_path):
    with grepseek.open_corpus(
        write_folder(tmp_path, files := DOCUMENTS_WITH_SECRETS | ONLY_AS_DOCUMENTS)
    ) as corpus:
        text, left_out = corpus.run("cat corpus.jsonl").stdout.decode(), dict(corpus.describe().left_out)
    assert text.count("It hums in the attic.") == text.count("Restart it on Sundays.") == 9
    assert MARK not in text and left_out.keys() == files.keys()


ORDINARY = {
    "credentials.md": f"# Credentials\n\n```\n[default]\naws_secret_access_key = {'a' * 40}\n```\n",
    "guide.txt": "Paste it:\n-----BEGIN RSA PRIVATE KEY-----\nyour key here\n-----END RSA PRIVATE KEY-----\n",
    "example.txt": "As in\n" + armoured().replace(MARK, "EXAMPLE"),
    "pem.py": 'START = "-----BEGIN PRIVATE KEY-----"\n',
    "secrets.py": "import os\n\ndef token():\n    return os.urandom(8)\n",
    "limits.py": "MAX_TOKENS = 1000000\nAPI_KEY = None\n",
    "trade secrets.txt": "Keep them.\n",
    "secret-santa.csv": "name,gift\nAnn,tea\n",
    "wifi.csv": "network,password\nhome,tulip\n",
    "wifi password.txt": "password = tulip-42\n",
    "wifi.txt": "SSID=Home\nPASSWORD=tulip-42\n",
    "router.txt": "Network: Home\nPassword: tulip-42\n",
    "Password policy.txt": "Make them long.\n",
    "compose.yaml": "db:\n  password: ${DB_PASSWORD}\n  api_key: your-key-here\n",
    "models.txt": "See sk-learn-based-classifier-for-the-year-2023.\n",
    "students.jsonl": '{"bus_pass": "2024-09-01", "secret": "ice-cream", "forgotPassword": "Vergessen?"}\n',
    "papers.json": '{"key": "vaswani2017attentionisall"}',
    "links.txt": "https://news.example/sk-hynix-reports-Q3-2024-results and sk-2024-BLUE-LARGE-COTTON-01\n",
    "bookkeeper_export.csv": "day,count\n1,2\n",
    "logins_2024.csv": "day,count\n1,2\n",
    "long.txt": "Set api_key: abc123def" + " and so on" * 2000,
    "form.txt": "Give your email, password, and age.\nThen wait, please.\n",
    "en.json": '{"username": "User name", "password": "Password", "client_secret": "Client secret"}\n',
    "site.pem": "-----BEGIN CERTIFICATE-----\n" + "QUJD" * 16 + "\n-----END CERTIFICATE-----\n",
    "id_rsa.pub": "ssh-rsa AAAAB3NzaC1yc2E ann\n",
    "app.env.ts": "export const name = 'app';\n",
}


@pytest.mark.parametrize("raw", [False, True])
def test_a_file_that_only_speaks_of_secrets_is_read(tmp_path, raw):
    with grepseek.open_corpus(write_folder(tmp_path, ORDINARY), raw=raw) as corpus:
        assert (corpus.describe().left_out, corpus.describe().unread) == ((), ())


@pytest.mark.parametrize(
    "name", ["id_rsa", "Chrome Passwords.csv", "prod.env", "my-project-4f1c.json", "a.log"]
)
def test_naming_one_as_the_corpus_does_not_bring_it_back(tmp_path, name):
    path = write_folder(tmp_path, SECRET_FILES | {"a.log": f"started\n{armoured()}"}) / name
    with pytest.raises(grepseek.GrepSeekError, match="add `include="):
        grepseek.open_corpus(path)
    with grepseek.open_corpus(path, raw=True) as corpus:
        assert corpus.run("rg -c .").stdout == b""
    for raw, command in ((False, f"rg -c {MARK} corpus.jsonl"), (True, f"rg -c {MARK}")):
        with grepseek.open_corpus(path, raw=raw, include=name) as corpus:
            assert corpus.run(command).exit_code == 0


@pytest.mark.parametrize("name", ["notes", "notes/a-lease.md", "lines.jsonl", "other.jsonl", "corpus.txt"])
@pytest.mark.parametrize("raw", [False, True])
def test_the_prompt_quotes_nothing_of_the_corpus(tmp_path, name, raw):
    lines = {"id": "lease", "contents": '"Lease"\nThe lease ends.', "lease": 1}, {"lease": "It ends."}
    files = {
        "lines.jsonl": json.dumps(lines[0]),
        "other.jsonl": json.dumps(lines[1]),
        "corpus.txt": "A lease.",
    }
    write_folder(tmp_path, files | {f"notes/{name}": text for name, text in NOTES.items()})
    with grepseek.open_corpus(tmp_path / name, raw=raw) as corpus:
        for settings in ({}, {"assist": True}, {"cite": True}):
            assert (
                "lease"
                not in grepseek.Agent(corpus, ScriptedModel([]), **settings).settings.system_prompt.lower()
            )


def test_mcp_describes_its_tools_without_quoting_the_corpus(tmp_path):
    corpus = write_folder(tmp_path, {"c.jsonl": json.dumps({"id": "1", "contents": f'"T"\n{MARK}'})})

    async def talk(tools, use):
        assert '"contents"' in tools["shell"].description and MARK not in tools["shell"].description

    session(["--corpus", corpus / "c.jsonl"], talk)


def test_a_file_that_was_remembered_as_clean_is_judged_again_once_it_is_edited(tmp_path, cache):
    folder = write_folder(tmp_path / "many", {f"{n}.txt": "x" * len(armoured()) for n in range(600)})
    time.sleep(0.05)  # A file that was written a moment ago is never remembered.
    for secrets in (0, 0, 1, 1):
        if secrets:
            (folder / "7.txt").write_text(armoured())
        with grepseek.open_corpus(folder, raw=True) as corpus:
            assert corpus.run("rg -l . | wc -l").stdout == b"%d\n" % (600 - secrets)
        [remembered] = cache.glob("trees/*/judged*")
        assert remembered.stat().st_size == 600 * 32
