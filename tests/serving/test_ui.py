"""`grepseek ui` as a process, with its page in a real browser."""

import http.client
import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from benchmarks.search_server import GREPSEEK
from tests.folders import pdf, write_folder, zipped
from tests.processes import children_named
from tests.scripted import Held, ScriptedServer, native
from tests.serving.server import ENDLESS, wait_until

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

HOSTILE = "<script>hacked=1</script><img src=//127.0.0.1:9/x onerror=hacked=2> ![a](http://127.0.0.1:9/y)"
LEASE = "# Lease\n\n## Term\n\nThe lease ends on 31 May 2027.\n\n## Rent\n\nThe rent is 900 a month.\n"
FILES = {
    "flat/lease.md": LEASE,
    "deed.pdf": pdf(["Cover."], ["#Boundaries", *[""] * 30, "The orchard runs down to the river."], ["End."]),
    "trap<b>.txt": f"A trap: {HOSTILE}\n",
    "scan.pdf": pdf(None),
    "photo.jpg": b"\xff\xd8\xff\0",
    ".secret.pdf": pdf(["The code is 1234."]),
}


@contextmanager
def running(*arguments, **environment):
    command = [*GREPSEEK, "ui", "--no-rerank", *map(str, arguments)]
    quiet = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "BROWSER"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet | environment) as process:
        try:
            url = urlsplit(process.stdout.readline().strip())
            yield SimpleNamespace(url=url.geturl(), port=url.port, secret=url.fragment, pid=process.pid)
        finally:
            process.terminate()
    assert process.returncode == 0


def post(ui, route, fields=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", ui.port)
    headers = {"Authorization": f"Bearer {ui.secret}"} | headers
    connection.request("POST", route, json.dumps(fields or {}), headers)
    response = connection.getresponse()
    return response.status, response.read()


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("ui") / "notes", FILES)


@pytest.fixture(scope="module")
def model():
    with ScriptedServer([]) as server:
        yield server


@pytest.fixture(scope="module")
def ui(notes, model):
    with running("--corpus", notes, "--base-url", model.url) as served:
        yield served


@pytest.fixture
def visit(browser):
    """The page may raise no error, run no document's script, and ask no other server for anything."""
    with ExitStack() as stack:

        def open_page(url, **options):
            page, faults = stack.enter_context(browser.new_page(**options)), []
            own = url.partition("#")[0]
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda one: one.url.startswith((own, "blob:")) or faults.append(one.url))
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))

            def check():
                assert (faults, page.evaluate("window.hacked")) == ([], None)

            stack.callback(check)
            page.goto(url)
            return page

        yield open_page


@pytest.fixture
def page(visit, ui):
    return visit(ui.url)


def say(model, *turns):
    turns = iter(turns)
    model.script = lambda _: next(turns)


def ask(page, question):
    page.locator("#words").fill(question)
    page.keyboard.press("Enter")
    return page.locator(".exchange").last


def test_typing_finds_passages_and_the_keyboard_opens_one(page):
    # A browser heeds autofocus just before it first draws the box, which may be after the page has loaded.
    expect(page.locator("#words")).to_be_focused()
    page.keyboard.type("leasing ends")
    expect(page.locator("#results")).to_have_attribute("data-words", "leasing ends")
    expect(page.locator(".hit").first.locator("mark")).to_have_text(["lease", "ends"])
    expect(page.locator(".hit small").first).to_have_text("flat/lease.md, line 5")
    assert "#" not in page.url
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".marked")).to_contain_text("The lease ends on 31 May 2027.")
    expect(page.locator(".passage:not(.marked)")).to_contain_text("The rent is 900")
    page.keyboard.press("Escape")
    expect(page.locator(".hit").first).to_be_focused()
    page.reload()
    page.locator("#words").fill("zebra 2")  # A last letter counts only after a pause.
    expect(page.locator("#results mark").first).to_have_text("2")
    page.locator("#words").fill("zebra")
    expect(page.locator("#results")).to_contain_text("No passage has any of those words.")
    page.fill("#words", "zebra lease")
    expect(page.locator("#results > :first-child")).to_have_text('No passage has the word "zebra".')


def test_an_answer_streams_in_after_its_search_and_can_be_followed_up_and_saved(page, model):
    held = Held("It ends on ", "**31 May 2027** [1].")
    say(model, native("rg -F 'lease ends'"), held, native("rg -F rent"), "It is 900 [2], until May [1].")
    expect(page.locator("#model")).to_contain_text(
        "scripted answers. Text goes only to the server at 127.0.0.1"
    )
    first = ask(page, "When does the lease end?")
    expect(first.locator(".command")).to_have_text(['find "When does the lease end?"', "rg -F 'lease ends'"])
    expect(first.locator(".output mark")).to_have_text("lease ends")
    expect(first.locator(".answer")).to_have_text("It ends on")
    held.go.set()
    expect(first.locator(".answer strong")).to_have_text("31 May 2027")

    second = ask(page, "And the rent?")
    expect(second.locator(".answer .cite")).to_have_text(["2", "1"])
    assert "31 May 2027** [1]" in json.dumps(model.requests[-1]["messages"])
    second.locator(".answer .cite").last.click()
    expect(page.locator(".marked")).to_contain_text("The lease ends")

    with page.expect_download() as download:
        page.get_by_text("Save as Markdown").click()
    saved = download.value.path().read_text()
    assert saved.startswith("## When does the lease end?\n\nIt ends on **31 May 2027** [1].\n\nSources:")
    assert "## And the rent?" in saved and "flat/lease.md, line 9" in saved

    say(model, native("rg -F rent"), "900 [1].")
    page.get_by_text("New", exact=True).click()
    expect(ask(page, "Rent?").locator(".answer")).to_have_text("900 1.")
    assert "When does the lease end?" not in json.dumps(model.requests[-1]["messages"])


def test_no_finding_and_a_flagged_citation_do_not_look_like_an_answer(page, model):
    say(model, native("rg -F pets"), "The documents do not say whether pets are allowed.")
    exchange = ask(page, "Are pets allowed?")
    expect(exchange.locator(".not-found")).to_contain_text("The documents do not say")
    expect(exchange.locator(".command").last).to_be_visible()
    say(model, native("rg -F 'lease ends'"), *['It "ends in the winter" [1]. It is long [7].'] * 2)
    exchange = ask(page, "When does the lease end?")
    expect(exchange.locator(".remark").last).to_contain_text("Sent back to the model")
    expect(exchange.locator(".cite.wrong")).to_have_text(["1 ?", "7 ?"])
    expect(exchange.locator(".note.warning")).to_contain_text("does not hold the quotation")
    expect(exchange.locator(".note.unread")).to_contain_text("scan.pdf: it has no text, and OCR found none")
    exchange.locator(".cite.wrong").first.click()
    expect(page.locator(".marked")).to_contain_text("31 May")


def test_a_decline_offers_the_closest_passages_and_an_answer_does_not(visit, notes, default_model):
    with running("--corpus", notes) as ui:
        page = visit(ui.url)
        exchange = ask(page, "Who signed the lease of the Orlock Milling Company in Senna?")
        expect(exchange.locator(".not-found")).to_be_visible(timeout=120_000)
        expect(exchange).to_contain_text("Try a stronger model")
        exchange.locator(".closest .hit", has_text="31 May").click()
        expect(page.locator(".marked")).to_contain_text("31 May")
        exchange = ask(page, "When does the lease end?")
        expect(exchange.locator(".sources")).to_contain_text("31 May", timeout=120_000)
        expect(exchange.locator(".closest")).to_have_count(0)


@pytest.mark.parametrize("first", ["", "It ends"], ids=["before any reply", "within the answer"])
def test_stop_hangs_up_on_the_model(page, model, first):
    say(model, native("rg -F lease"), held := Held(first))
    exchange = ask(page, "When does the lease end?")
    assert held.reached.wait(60)
    page.locator("#stop").click()
    assert held.hung_up.wait(60)
    expect(exchange.locator(".answer")).to_contain_text("Stopped")
    expect(page.locator("#words")).to_have_value("When does the lease end?")
    say(model, native("rg -F rent"), "900 [1].")
    expect(ask(page, "Rent?").locator(".answer")).to_have_text("900 1.")
    assert "When does the lease end?" not in json.dumps(model.requests[-1]["messages"])


@pytest.mark.parametrize("leave", [lambda page: page.keyboard.press("Escape"), lambda page: page.reload()])
def test_stopping_or_leaving_ends_the_search(visit, notes, model, leave):
    say(model, native(f"rg -F lease | {ENDLESS}"))
    with running("--corpus", notes, "--base-url", model.url, "--tool-timeout", 900) as ui:

        def searches():
            return children_named(ui.pid, "awk")

        ask(page := visit(ui.url), "When does the lease end?")
        wait_until(searches)
        asked = len(model.requests)
        leave(page)
        wait_until(lambda: not searches())
        assert post(ui, "/status")[0] == 200 and len(model.requests) == asked


def test_a_citation_of_a_pdf_opens_its_page_with_the_passage_marked(page, model):
    say(model, native("rg -F orchard"), "To the river [1].")
    ask(page, "How far does the orchard run?").locator(".answer .cite").click()
    image = page.get_by_alt_text("Page 2 of deed.pdf")
    column = image.evaluate(
        """(image) => {
            const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
            canvas.drawImage(image, 0, 0);
            return [...canvas.getImageData(image.naturalWidth / 6, 0, 1, image.naturalHeight).data];
        }"""
    )
    marked = [at / len(column) for at in range(0, len(column), 4) if column[at] - column[at + 2] > 80]
    # The sentence's baseline is 534 points down a page of 800.
    assert any(0.65 < share < 0.675 for share in marked) and not any(0.2 < share < 0.6 for share in marked)
    page.get_by_text("Next").click()
    expect(page.get_by_alt_text("Page 3 of deed.pdf")).to_be_visible()
    page.get_by_text("Text", exact=True).click()
    expect(page.locator(".marked")).to_contain_text("The orchard runs")


@pytest.mark.parametrize("naming", [[], ["--model", "scripted"]])
def test_with_a_dead_model_server_typing_works_and_asking_says_why_until_it_is_back(visit, notes, naming):
    with ScriptedServer([]) as gone:
        pass
    with running("--corpus", notes, "--base-url", gone.url, *naming) as ui:
        page = visit(ui.url)
        page.locator("#words").fill("rent")
        expect(page.locator(".hit").first).to_contain_text("900")
        expect(ask(page, "Rent?").locator(".wrong")).to_contain_text(
            f"reply from the model server at {gone.url}"
        )
        with ScriptedServer([native("rg -F rent"), "900 [1]."], port=gone.server_port):
            expect(ask(page, "Rent?").locator(".answer")).to_have_text("900 1.")
    expect(page.locator("#trouble")).to_contain_text("GrepSeek has stopped")


def test_a_member_of_an_archive_opens_as_its_page_and_as_its_text(visit, tmp_path, model):
    members = {"a.pdf": pdf(["One page."]), "old/deed.pdf": FILES["deed.pdf"]}
    folder = write_folder(tmp_path / "notes", {"papers.zip": zipped(members)})
    with running("--corpus", folder, "--base-url", model.url) as served:
        page = visit(served.url)
        page.locator("#words").fill("orchard")
        page.get_by_text("papers.zip, old/deed.pdf, page 2").click()
        expect(page.get_by_alt_text("Page 2 of papers.zip, old/deed.pdf")).to_be_visible()
        expect(page.get_by_text("2 of 3")).to_be_visible()
        page.get_by_text("Text", exact=True).click()
        expect(page.locator(".marked")).to_contain_text("The orchard runs")


def test_a_script_in_a_document_or_from_the_model_stays_text(page, model):
    page.locator("#words").fill("trap")
    expect(page.locator(".hit").first).to_contain_text(HOSTILE[:60])
    say(model, native(f"rg -F trap | rg -v '{HOSTILE}!'", content=HOSTILE), f"So [1] {HOSTILE}\n\n{HOSTILE}")
    exchange = ask(page, HOSTILE)
    exchange.locator(".answer .cite").first.click()
    for part in (exchange.locator("h3"), exchange.locator(".answer"), page.locator(".marked")):
        expect(part).to_contain_text(HOSTILE[:60])
    expect(page.locator("#heading")).to_have_text("trap<b>.txt")
    assert page.locator("body script, img, a").count() == 0


def test_it_lists_what_was_not_read_and_fits_a_phone(visit, ui):
    page = visit(ui.url, viewport={"width": 360, "height": 640}, color_scheme="dark")
    page.locator("#words").fill("trap")
    expect(page.locator(".hit").first).to_be_visible()
    assert page.evaluate("document.getElementById('desk').scrollWidth") <= 360
    page.get_by_text("3 files · 2 not read in full").click()
    expect(page.locator("p.file")).to_have_count(2)
    expect(page.locator("p.file").first).to_contain_text("OCR found none")
    expect(page.locator("button.file")).to_have_text(["deed.pdf", "flat/lease.md", "trap<b>.txt"])
    expect(page.locator("#words")).to_be_hidden()


def test_a_build_shows_its_progress_and_a_changed_file_is_said_to_be(visit, tmp_path, model):
    notes = write_folder(tmp_path / "notes", {"a.md": "The lease ends in May.\n"})
    with running("--corpus", notes, "--base-url", model.url) as ui:
        page = visit(ui.url)
        page.locator("#words").fill("lease")
        expect(page.locator(".hit")).to_have_count(1)
        write_folder(notes, {"a.md": "It was sold.\n", "b.pdf": pdf(["New."])})
        page.locator(".hit").click()
        readers = []

        def hold_the_pdf_reader():
            readers[:] = [
                one for one in psutil.Process(ui.pid).children(True) if "pdf.pages" in " ".join(one.cmdline())
            ]
            return [one.suspend() for one in readers]

        wait_until(hold_the_pdf_reader)
        expect(page.locator("#reading")).to_contain_text("of 2 files")
        for one in readers:
            one.resume()
        expect(page.locator("#content .warning")).to_contain_text("The file has changed")
        expect(page.locator("#reading")).to_be_hidden()


def test_without_the_secret_the_page_says_what_to_open(visit, ui):
    page = visit(ui.url.partition("#")[0])
    expect(page.locator("#trouble")).to_contain_text("Open the whole address")
    page.goto(ui.url)
    expect(page.locator("#corpus")).to_have_text("notes")


@pytest.mark.parametrize("route", "enter status files typing find evidence picture markdown ask".split())
def test_no_route_serves_another_site_another_name_or_another_secret(ui, route):
    assert post(ui, f"/{route}", Authorization="Bearer wrong")[0] == 401
    assert post(ui, f"/{route}", Authorization="")[0] == 401
    assert post(ui, f"/{route}", Origin=f"http://127.0.0.1:{ui.port + 1}")[0] == 403
    assert post(ui, f"/{route}", Host=f"rebound.example:{ui.port}")[0] == 403


@pytest.mark.parametrize("route", ["/evidence", "/picture"])
def test_only_the_corpuss_own_files_are_served(ui, notes, route):
    write_folder(notes.parent, {"outside.pdf": pdf(["Private."])})
    for name in ("../outside.pdf", str(notes.parent / "outside.pdf"), ".secret.pdf", "*.pdf", "a\0", ""):
        status, body = post(ui, route, {"file": name})
        assert status == 400 and b"not among the documents" in body
    assert post(ui, route, {"file": "deed.pdf"})[0] == 200


def test_bad_requests_are_refused_with_their_cause(ui):
    for route, fields, cause in [
        ("/find", {"words": "a" * 9000}, b"at most 8192"),
        ("/ask", {"words": " "}, b"empty"),
        ("/picture", {"file": "deed.pdf", "page": 9}, b"only 3 pages"),
        ("/markdown", {"after": "unknown"}, b"no longer kept"),
    ]:
        status, body = post(ui, route, fields)
        assert status == 400 and cause in body


def test_the_browser_gets_a_ticket_that_works_once_and_a_token_works_too(notes, model, tmp_path, ui):
    program = write_folder(tmp_path, {"browser": f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n'}) / "browser"
    program.chmod(0o700)
    with running("--corpus", notes, "--base-url", model.url, BROWSER=str(program), GREPSEEK_TOKEN="t") as own:
        wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
        ticket = {"Authorization": "Bearer " + (tmp_path / "opened").read_text().strip().partition("#")[2]}
        assert post(own, "/status", **ticket)[0] == 401
        assert json.loads(post(own, "/enter", **ticket)[1]) == {"secret": own.secret}
        assert post(own, "/enter", **ticket)[0] == 401
        assert post(own, "/status", Authorization="Bearer t")[0] == 200
        assert post(own, "/status", Host=socket.gethostname() + ".example")[0] == 403
        assert own.secret != ui.secret


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--host", "0.0.0.0"], "needs a token"), (["--raw"], "--raw"), (["--corpus", "absent"], "no folder")],
)
def test_what_cannot_be_served_is_refused(notes, arguments, cause):
    done = subprocess.run([*GREPSEEK, "ui", "--corpus", notes, *arguments], capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
