"""The process that unpacks the files in a PDF. It prints each after a line of JSON with its name and size."""

import json
import sys
from contextlib import suppress

import pypdfium2

from grepseek.corpus.documents.readers.allowance import SPARE_UNPACKED
from grepseek.corpus.documents.readers.apart import limit_memory
from grepseek.corpus.documents.readers.pdf.pages import opened


def _print_files(path: str) -> None:
    pdf, room = opened(path), SPARE_UNPACKED
    for attachment in map(pdf.get_attachment, range(pdf.count_attachments())):
        content = b""
        with suppress(pypdfium2.PdfiumError):  # It is empty, or only a link to a file.
            content = attachment.get_data()
        if (room := room - len(content)) < 0:
            sys.exit(f"they are past the limit of {SPARE_UNPACKED // 10**6} MB")
        sys.stdout.buffer.write(json.dumps([attachment.get_name(), len(content)]).encode() + b"\n")
        sys.stdout.buffer.write(content)


if __name__ == "__main__":
    limit_memory()
    _print_files(sys.argv[1])
