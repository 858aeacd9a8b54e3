"""Folders and documents, made for a test."""

import io
import json
import zipfile

import docx


def write_folder(folder, files):
    """`files` maps relative paths to text or bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def records(corpus):
    return [json.loads(line) for line in corpus.read_bytes().split(b"\n") if line]


def pdf(*pages, encrypted=False, title="", annotations=b"", form=b""):
    """A page is its lines of text, or None for a scan. A line that starts with # is large, and one that
    starts with * is bold. A line may be a dict of its cells, by where each starts or, below zero, ends."""
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R %s >>" % form,
        b"",
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        b"<< /Title (%s) >>" % title.encode(),
        annotations or b"null",
    ]
    kids = []
    for lines in pages:
        if lines is None:
            stream = b"500 0 0 500 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI"
        else:
            shown = b" ".join(map(_drawn, lines))
            stream = b"BT /F 12 Tf 14 TL 50 700 Td %s ET" % shown
        objects.append(b"<< /Length %d >>\nstream\n%s\nendstream" % (len(stream), stream))
        objects.append(
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents %d 0 R "
            b"/Resources << /Font << /F 3 0 R /B << /Subtype /Type1 /BaseFont /Helvetica-Bold >> >> >> %s >>"
            % (len(objects), b"/Annots [5 0 R]" * bool(annotations))
        )
        kids.append(b"%d 0 R" % len(objects))
    objects[1] = b"<< /Type /Pages /Kids [%s] /Count %d >>" % (b" ".join(kids), len(kids))
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    lock = b"/ID [(a) (a)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >>" % (
        b"o" * 32,
        b"u" * 32,
    )
    trailer = b"trailer\n<< /Size %d /Root 1 0 R /Info 4 0 R %s >>\n" % (len(objects) + 1, lock * encrypted)
    return data + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(data)


def _drawn(line):
    def shown(text):
        font = b"/B 12" if text[:1] == "*" else b"/F 16" if text[:1] == "#" else b"/F 12"
        return b"%s Tf (%s) Tj" % (font, text.lstrip("#*").encode("latin-1"))

    if isinstance(line, str):
        return shown(line) + b" T*"
    # Helvetica's digits are all of one width.
    starts = {at if at >= 0 else -at - 6.67 * len(text): text for at, text in line.items()}
    return b" ".join(b"%f 0 Td %s %f 0 Td" % (at, shown(text), -at) for at, text in starts.items()) + b" T*"


def word_file(fill):
    """A DOCX, after `fill` has been given the empty document."""
    fill(document := docx.Document())
    return saved(document)


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def saved(document):
    """The bytes of a document of python-pptx, openpyxl or odfpy."""
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
