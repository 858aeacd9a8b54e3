"""A page of a PDF as a picture over MCP."""

import asyncio
import base64
import io
import random

import pytest
from mcp import Client
from PIL import Image

from grepseek import Browser, GrepSeekError, open_corpus
from grepseek.corpus.documents.readers import file_types
from grepseek.serving.mcp import build_server
from grepseek.serving.mcp_picture import MOST_PICTURE_BYTES, image_content
from tests.folders import pdf, write_folder

TOKEN = "ghp_" + "".join(random.Random(0).choices("abcdefghijkLMNOPQRSTUV0123456789", k=36))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    top = write_folder(tmp_path_factory.mktemp("pictures"), {"outside.pdf": pdf(["Outside."])})
    files = {
        "deeds/plan.pdf": pdf(["First."], ["Second."]),
        "deeds/scan.pdf": pdf(None),
        "keys.pdf": pdf(["Log in like this."], [TOKEN]),
        ".hidden.pdf": pdf(["Hidden."]),
        "draft.pdf": pdf(["Draft."]),
        "notes.md": "Notes.",
    }
    with open_corpus(write_folder(top / "corpus", files), exclude=["draft.pdf"]) as corpus:

        async def call(**arguments):
            async with Client(build_server(corpus, assist=True)) as client:
                return await client.call_tool("read", {"picture": True, **arguments})

        yield lambda **arguments: asyncio.run(call(**arguments))


@pytest.mark.parametrize(
    ("file", "page", "label"),
    [("plan.pdf", 2, "[deeds/plan.pdf, page 2 of 2]"), ("scan.pdf", "", "[deeds/scan.pdf, page 1 of 1]")],
)
def test_a_page_is_drawn_even_if_it_is_a_scan(read, file, page, label):
    text, image = read(file=file, page=page).content
    picture = Image.open(io.BytesIO(base64.b64decode(image.data)))
    assert (text.text, image.mime_type, picture.height) == (label, "image/png", 1568)
    assert picture.convert("L").getextrema()[0] < 200


@pytest.mark.parametrize(
    ("file", "page", "cause"),
    [
        ("keys.pdf", 1, "a secret was taken out"),
        ("k*.pdf", 2, "a secret was taken out"),
        (".hidden.pdf", 1, "left out"),
        ("draft.pdf", 1, "left out"),
        ("../outside.pdf", 1, "no file matches"),
        ("notes.md", 1, "only a PDF"),
        ("plan.pdf", 3, "only 2 pages"),
        ("plan.pdf", 0, "counted from 1"),
        ("plan.pdf", "1-2", "one page"),
    ],
)
def test_anything_else_is_refused(read, file, page, cause):
    result = read(file=file, page=page)
    assert result.is_error and cause in result.content[0].text


def test_text_that_was_never_checked_for_secrets_is_not_drawn(tmp_path, monkeypatch):
    monkeypatch.setitem(file_types._READERS, ".pdf", file_types._READERS[".pdf"]._replace(most_mb=0))
    write_folder(tmp_path, {"large.pdf": pdf([TOKEN]), "a.md": "Notes."})
    with open_corpus(tmp_path) as corpus, pytest.raises(GrepSeekError, match="was not read, so"):
        Browser(corpus).picture("large.pdf", 1)


def test_a_photograph_is_made_small_enough():
    noise = Image.frombytes("RGB", (1400, 1800), random.Random(0).randbytes(1400 * 1800 * 3))
    noise.save(png := io.BytesIO(), "png", compress_level=0)
    image = image_content(png.getvalue())
    assert image.mime_type == "image/jpeg" and len(base64.b64decode(image.data)) <= MOST_PICTURE_BYTES
