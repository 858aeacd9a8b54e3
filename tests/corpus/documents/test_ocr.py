"""Real Tesseract, on pages that are drawn here."""

import contextlib
import io
import os
import shutil
import threading
import time
from email.message import EmailMessage

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from grepseek import find, open_corpus
from grepseek.base import GrepSeekError, cache_entries
from grepseek.corpus.browse.browser import Browser
from grepseek.corpus.documents import document_corpus, ocr_languages
from grepseek.corpus.documents.build import build_corpus
from grepseek.corpus.documents.document import Unreadable
from grepseek.corpus.documents.readers.ocr import scans
from grepseek.corpus.documents.readers.pdf.doubt import is_garbled
from grepseek.text import place
from tests.folders import pdf, word_file, write_folder, zipped

NOTICE = "The water main under Quarry Lane\nwill be replaced in the spring.\nPlease move your car by Monday."
READ = " ".join(NOTICE.split())


def picture(text=NOTICE, degrees=0, ink=0):
    page = Image.new("L", (1000, 700), 255 - ink)
    ImageDraw.Draw(page).multiline_text((80, 80), text, ink, ImageFont.load_default(32), spacing=16)
    return page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255 - ink)


def saved(page, kind="PDF", **options):
    page.save(file := io.BytesIO(), kind, resolution=150, **options)
    return file.getvalue()


def over_a_scan(lines):
    """A page that has these lines as its text, hidden under a picture."""
    document = pypdfium2.PdfDocument(pdf(lines))
    image, page = pypdfium2.PdfImage.new(document), document[0]
    image.load_jpeg(io.BytesIO(saved(picture(), "JPEG")))
    image.set_matrix(pypdfium2.PdfMatrix().scale(600, 420).translate(0, 380))
    page.insert_obj(image)
    page.gen_content()
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def runs(monkeypatch):
    """The paths that Tesseract has been run on. It waits for `runs.may_go`."""

    class Runs(list):
        may_go = threading.Event()

    def run_apart(module, path, *more, **options):
        assert Runs.may_go.wait(60)
        seen.append(path)
        real(module, path, *more, **options)

    real, seen = scans.run_apart, Runs()
    Runs.may_go.set()
    monkeypatch.setattr(scans, "run_apart", run_apart)
    yield seen
    Runs.may_go.set()


@pytest.mark.parametrize("degrees", [3, 88, 183, 265])
def test_a_scan_is_turned_upright_and_says_that_it_was_recognised(tmp_path, degrees):
    with open_corpus(write_folder(tmp_path, {"a.pdf": saved(picture(degrees=degrees))})) as corpus:
        [found] = find(corpus, "water main", rerank=False)
    assert found.text == READ and place(found.fields) == "a.pdf, page 1, by OCR"


@pytest.mark.parametrize(("name", "kind", "ink"), [("a.jpg", "JPEG", 0), ("dark.png", "PNG", 235)])
def test_a_picture_is_read(read, name, kind, ink):
    assert read(name, saved(picture(ink=ink), kind)) == ([(name[:-4], READ, 1)], "")


def test_each_page_of_a_fax_is_read(read):
    fax = saved(picture(), "TIFF", save_all=True, append_images=[picture("The gate by the mill is broken.")])
    assert read("a.tif", fax)[0] == [("a", READ, 1), ("a", "The gate by the mill is broken.", 2)]


def test_scans_inside_other_files_are_read(tmp_path):
    message = EmailMessage()
    message.set_content("See this.")
    message.add_attachment(saved(picture()), "application", "pdf", filename="scan.pdf")
    png = saved(picture(), "PNG")
    files = {
        "a.eml": bytes(message),
        "b.zip": zipped({"scan.png": png}),
        "c.docx": word_file(lambda each: each.add_picture(io.BytesIO(png))),
    }
    with open_corpus(write_folder(tmp_path, files)) as corpus:
        assert [corpus.passages(name)[-1].text for name in files] == [READ] * 3


def test_a_scanned_table_has_its_columns(read):
    page = Image.new("L", (1300, 700), 255)
    rows = [
        ("Details", "Paid out", "Paid in", "Balance"),
        ("Diesel", "61.75", "", "942.45"),
        ("Refund", "", "84.20", "858.25"),
    ]
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            ImageDraw.Draw(page).text(
                (80 + 300 * across, 80 + 50 * down), cell, 0, ImageFont.load_default(32)
            )
    assert read("a.pdf", saved(page))[0][0][1].endswith("Refund; Paid in: 84.20; Balance: 858.25")


@pytest.mark.parametrize(
    "layer",
    [
        ["Wkh zdwhu pdlq xqghu Txduub Odqh zloo eh uhsodfhg lq wkh vsulqj", "Sohdvh pryh brxu fdu eb Prqgdb"],
        [" ".join(word) for word in NOTICE.split()[:9] if len(word) > 4] * 3,
    ],
)
def test_a_text_layer_that_is_garbled_gives_way_to_what_the_page_shows(read, layer):
    assert read("a.pdf", over_a_scan(layer)) == ([("a", READ, 1)], "")


def test_a_stamp_does_not_hide_a_scan_and_is_kept(read):
    stamp = "Received by the clerk of the parish council on the third of March, and entered in the register."
    [(_, text, _)], _ = read("a.pdf", over_a_scan([*[""] * 40, stamp]))
    assert READ in text and text.count("entered in the register") == 1


def test_a_page_that_is_doubted_in_vain_keeps_its_own_text(tmp_path):
    lines = ["plug fuzz buck gulf dump chuck flux pulp bulb", "much luck duck cuff club glyph lymph humbug"]
    assert is_garbled(" ".join(lines))
    with open_corpus(write_folder(tmp_path, {"a.pdf": pdf(lines)})) as corpus:
        [found] = corpus.passages("a.pdf")
    assert found.text == " ".join(lines) and "recognised" not in found.fields


@pytest.mark.parametrize(
    "text",
    [
        "Szczegółowe warunki umowy najmu lokalu mieszkalnego określa załącznik do niniejszej umowy.",
        "Hợp đồng thuê nhà này được lập thành hai bản, mỗi bên giữ một bản và có giá trị như nhau.",
        "Настоящий договор составлен в двух экземплярах, по одному для каждой из сторон (XYZ).",
        "本 契 約 は 二 通 作 成 し 各 自 一 通 を 保 有 す る も の と す る 本 契 約 は",
    ],
)
def test_other_languages_are_not_taken_for_a_cipher(text):
    assert not is_garbled(text)


def test_print_that_cannot_be_read_is_named_and_never_indexed(read):
    mirrored = picture().transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    passages, problem = read("a.pdf", saved(mirrored))
    assert not passages and problem.startswith("page 1: OCR could not read its print")


def test_photos_and_icons_cost_no_ocr_and_no_warning(tmp_path, runs, caplog):
    noise = np.random.default_rng(0).integers(0, 255, (600, 800), np.uint8)
    photo = Image.fromarray(noise).filter(ImageFilter.GaussianBlur(1))
    files = {
        "a.jpg": saved(photo, "JPEG"),
        "b.png": saved(picture().resize((90, 60)), "PNG"),
        "c.txt": "Tea.",
    }
    with open_corpus(write_folder(tmp_path, files)) as corpus:
        assert corpus.files() == ["c.txt"] and not corpus.describe().unread
    assert not runs and "not read" not in caplog.text


def test_much_ocr_goes_on_in_the_background_and_searches_say_so(tmp_path, runs, monkeypatch):
    monkeypatch.setattr(document_corpus, "_SECONDS_OF_OCR", 0)
    runs.may_go.clear()
    with open_corpus(write_folder(tmp_path, {"a.pdf": saved(picture()), "b.txt": "water"})) as corpus:
        early = corpus.run("rg -l water")
        assert early.stdout == b"b.txt\n" and "OCR has read 0 of 1" in early.notice
        assert corpus.describe().unread == (("a.pdf", "page 1: waiting for OCR"),)
        assert corpus.has_work_left()
        with pytest.raises(GrepSeekError, match="not checked for secrets"):
            Browser(corpus).picture("a.pdf", 1)
        runs.may_go.set()
        corpus.identity()  # A run waits for all of it.
        late = corpus.run("rg -l water")
        assert (late.stdout, late.notice, corpus.describe().unread) == (b"a.pdf\nb.txt\n", "", ())


def test_a_scan_that_is_added_to_a_watched_folder_is_found(tmp_path):
    with open_corpus(write_folder(tmp_path, {"b.txt": "Tea."}), watch=True) as corpus:
        write_folder(tmp_path, {"a.pdf": saved(picture())})
        corpus.run("rg Quarry")
        corpus.identity()
        assert corpus.run("rg -l Quarry").stdout == b"a.pdf\n"


def test_a_scan_is_recognised_once_however_it_is_moved_and_its_text_goes_when_it_does(tmp_path, runs):
    folder = write_folder(tmp_path / "one", {"a.pdf": saved(picture()), "b.txt": "Tea."})
    build_corpus(folder)
    (folder / "a.pdf").rename(folder / "c.pdf")
    copy = shutil.copytree(folder, tmp_path / "two")
    assert [build_corpus(each).passages for each in (folder, copy)] == [2, 2] and len(runs) == 1
    shutil.rmtree(copy)
    (folder / "c.pdf").unlink()
    build_corpus(folder)
    entries = [entry.folder for entry in cache_entries() if entry.overlaps(tmp_path)]
    kept = [path for entry in entries for path in entry.rglob("*") if path.is_file()]
    assert kept and not any(b"Quarry" in path.read_bytes() for path in kept)


def test_a_language_that_is_added_is_used_and_a_broken_one_is_named(tmp_path, monkeypatch):
    folder = write_folder(tmp_path / "notes", {"a.pdf": saved(picture())})
    settings = write_folder(tmp_path / "settings", {"config.toml": ""})
    monkeypatch.setenv("GREPSEEK_CONFIG", os.fspath(settings / "config.toml"))
    assert build_corpus(folder).passages == 1
    (settings / "deu.traineddata").write_text("<html>")
    assert list(ocr_languages.ocr_languages()) == [os.fspath(settings / "deu.traineddata")]
    with pytest.raises(GrepSeekError, match=r"cannot use deu\.traineddata"):
        open_corpus(folder / "a.pdf")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_picture_past_the_limit_is_refused_unopened(read):
    huge = saved(Image.new("1", (12_000, 11_000)), "PNG")
    assert read("a.png", huge) == ([], "it has more than the limit of 120 megapixels")


def test_cells_of_one_letter_are_not_taken_for_a_spaced_layer(read, runs):
    [(_, text, _)], problem = read(
        "a.pdf", pdf([f"{name} L I E N E O L I E N E O" for name in ("Ann", "Bob", "Cy")])
    )
    assert "Bob L I E N" in text and not (problem or runs)


@pytest.mark.parametrize(
    "text", ["(cid:55)(cid:75)" * 9, "!\"#$ %&' *+,- ./:; <=> " * 4, "Ïðèâåò ìèð è äîáðûé äåíü " * 4]
)
def test_other_kinds_of_garbled_text_are_doubted(text):
    assert is_garbled(text)


def test_a_build_tries_again_where_ocr_failed(tmp_path, monkeypatch):
    def killed(*_, **__):
        raise Unreadable("it crashed its reader")

    folder = write_folder(tmp_path, {f"{at}.pdf": saved(picture(degrees=at)) for at in range(4)})
    with monkeypatch.context() as patch:
        patch.setattr(scans, "run_apart", killed)
        assert build_corpus(folder).problems[0] == ("0.pdf", "page 1: OCR failed: it crashed its reader")
    assert build_corpus(folder).passages == 4


def test_a_scan_that_is_replaced_during_ocr_is_recognised_afterwards(tmp_path, runs, monkeypatch):
    monkeypatch.setattr(document_corpus, "_SECONDS_OF_OCR", 0)
    runs.may_go.clear()
    folder = write_folder(
        tmp_path, {"a.pdf": saved(picture("The gate by the mill is broken.")), "b.txt": "Tea."}
    )
    with open_corpus(folder, watch=True) as corpus:
        write_folder(folder, {"a.pdf": saved(picture())})
        corpus.run("rg Tea")
        runs.may_go.set()
        corpus.identity()
        assert corpus.passages("a.pdf")[0].text == READ


def test_a_file_that_changes_during_ocr_leaves_nothing_under_its_old_hash(tmp_path, monkeypatch):
    first, real = saved(picture()), scans.run_apart
    folder = write_folder(tmp_path, {"a.pdf": first})

    def after_an_edit(module, path, *more, **options):
        path.write_bytes(saved(picture("The gate by the mill is broken.")))
        real(module, path, *more, **options)

    with monkeypatch.context() as patch:
        patch.setattr(scans, "run_apart", after_an_edit)
        build_corpus(folder)
    with open_corpus(write_folder(folder, {"a.pdf": first})) as corpus:
        assert corpus.passages("a.pdf")[0].text == READ


def test_a_scanned_table_of_passwords_is_nowhere_in_the_cache(tmp_path):
    page = Image.new("L", (1300, 700), 255)
    rows = [("Site", "Username", "Password"), ("bank", "anna", "marmalade"), ("shop", "leon", "swordfish")]
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            ImageDraw.Draw(page).text(
                (80 + 300 * across, 80 + 50 * down), cell, 0, ImageFont.load_default(32)
            )
    build = build_corpus(write_folder(tmp_path, {"a.pdf": saved(page)}))
    assert build.left_out == [("a.pdf", "only its rows of passwords")]
    assert not any(
        b"marmalade" in path.read_bytes() for path in build.corpus.parent.rglob("*") if path.is_file()
    )


def test_no_scan_that_is_done_waits_for_another(tmp_path, monkeypatch):
    real, is_last_free = scans.run_apart, threading.Event()

    def last_one_slow(module, path, *more, **options):
        assert path.name != "c.pdf" or is_last_free.wait(120)
        real(module, path, *more, **options)

    monkeypatch.setattr(scans, "run_apart", last_one_slow)
    monkeypatch.setattr(scans, "_turns", contextlib.nullcontext)
    monkeypatch.setattr(document_corpus, "_SECONDS_OF_OCR", 0)
    files = {f"{name}.pdf": saved(picture(degrees=at)) for at, name in enumerate("abc")}
    with open_corpus(write_folder(tmp_path, files)) as corpus:
        deadline = time.monotonic() + 100
        while corpus.build.files < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        found = corpus.run("rg -l Quarry").stdout
        is_last_free.set()
    assert found == b"a.pdf\nb.pdf\n"
