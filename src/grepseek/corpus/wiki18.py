"""Downloading and unpacking wiki-18, the paper's corpus."""

import gzip
import hashlib
import logging
import os
import shutil
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from grepseek.base import GrepSeekError, cache_dir, fetching, progress_bar, replacing, setting, sole_writer

REPOSITORY = "PeterJinGo/wiki-18-corpus"
REVISION = "69c1c00ffe7c5554c68d8548355cb22e46aabc51"
ARCHIVE_NAME = "wiki-18.jsonl.gz"
"""A gzipped tar, whatever the name says."""
WIKI18_FILE = "wiki_corpus.jsonl"

_CHUNK = 4 << 20
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Content:
    size: int
    sha256: str


@dataclass(frozen=True, slots=True)
class Release:
    archive: Content
    corpus: Content


WIKI18 = Release(
    archive=Content(5_123_307_260, "7abd929223399cd63c52b499f289bf4f9039be1e9f8c43e1cb3938305b2317db"),
    corpus=Content(14_393_573_105, "43d7d3f58d01d711d95b00b70584211eea639fa46802905a4b7e11cf0617752d"),
)


def default_wiki18_path() -> Path:
    """Where `corpus download` puts wiki-18 and `eval` looks for it."""
    return Path(os.environ.get("GREPSEEK_CORPUS_ROOT") or cache_dir() / "wiki-18") / WIKI18_FILE


def download_wiki18(
    out: str | os.PathLike[str] | None = None, *, archive: str | os.PathLike[str] | None = None
) -> Path:
    """Get wiki-18, the paper's corpus, and verify it. Returns its path. Safe to kill and repeat.

    Args:
        out: A .jsonl file, or a folder for it. By default, where `grepseek eval` looks for it.
        archive: A copy of the Hub's archive, to unpack in place of the 5.1 GB download.

    Example:
        corpus = grepseek.open_corpus(download_wiki18("/data"))
    """
    path = default_wiki18_path() if out is None else Path(out)
    if path.is_dir() or not (path.exists() or path.suffix.lower() == ".jsonl"):
        path /= WIKI18_FILE
    _install(path, None if archive is None else Path(archive))
    return path


def _install(out: Path, archive: Path | None) -> None:
    if archive is not None and not archive.is_file():
        raise GrepSeekError(f"there is no archive at {archive}")
    with sole_writer(out.parent):
        if out.exists():
            _check_existing(out, WIKI18.corpus)
            return
        download = out.with_name(f".{ARCHIVE_NAME}.download")
        # Opening the file first frees whatever an interrupted attempt left in it.
        with replacing(out) as corpus:
            fetched = download.stat().st_size if download.exists() else 0
            _check_disk(out.parent, WIKI18.corpus.size + (0 if archive else WIKI18.archive.size - fetched))
            if archive is None:
                _download(download, WIKI18.archive)
            _unpack(archive or download, corpus, WIKI18.corpus)
        download.unlink(missing_ok=True)


def _check_existing(path: Path, expected: Content) -> None:
    if path.stat().st_size != expected.size and _is_tar(path):
        raise GrepSeekError(
            f"{path} is a tar archive, not the corpus inside it. Rename it, then pass it "
            f"as {setting('archive')}"
        )
    if not _holds(path, expected):
        raise GrepSeekError(
            f"{path} exists and is not wiki-18; remove it, or choose another {setting('out')}"
        )
    _log.info("wiki-18 is already there, and whole")


def _check_disk(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise GrepSeekError(
            f"wiki-18 needs {needed / 1e9:.1f} GB of free disk and {folder} has {free / 1e9:.1f} GB; "
            f"make room, or choose another place with {setting('out')}"
        )


def _download(path: Path, expected: Content) -> None:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    url = hf_hub_url(REPOSITORY, ARCHIVE_NAME, repo_type="dataset", revision=REVISION)
    remedy = f"Run this again to carry on from where it stopped, or pass the archive as {setting('archive')}"
    # `hf_hub_download` throws away a partial file when it is interrupted, and this one is 5 GB.
    with path.open("ab") as file, fetching(f"{ARCHIVE_NAME} of {REPOSITORY}", remedy):
        if file.tell() < expected.size:
            http_get(
                url,
                file,
                resume_size=file.tell(),
                expected_size=expected.size,
                headers=build_hf_headers(),
                displayed_filename="downloading",
            )
    if not _holds(path, expected):
        path.unlink()
        raise GrepSeekError("the download does not have wiki-18's SHA-256, so it was removed; try again")


def _unpack(archive: Path, corpus: IO[bytes], expected: Content) -> None:
    if not _is_tar(archive):
        raise GrepSeekError(f"{archive} is not wiki-18's archive, which is a gzipped tar, or is cut short")
    try:
        with tarfile.open(archive) as tar:
            if not isinstance(tar.fileobj, gzip.GzipFile):
                _log.info("%s is a tar archive, not yet the corpus: unpacking it", archive)
            # Members are read as they come, and no name in the archive is ever used as a path.
            member = next(filter(_is_corpus, tar), None)
            source = None if member is None else tar.extractfile(member)
            if member is None or source is None:
                raise GrepSeekError(f"{archive} is a tar archive with no .jsonl file in it")
            if member.size != expected.size:
                raise GrepSeekError(
                    f"{member.name!r} in {archive} has {member.size:,} bytes; wiki-18 has {expected.size:,}"
                )
            digest = _sha256(source, expected.size, "unpacking", copy_to=corpus)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise GrepSeekError(f"{archive} is damaged or cut short ({error})") from error
    if digest != expected.sha256:
        raise GrepSeekError(f"the corpus in {archive} has SHA-256 {digest}; wiki-18 has {expected.sha256}")


def _is_tar(path: Path) -> bool:
    try:
        return tarfile.is_tarfile(path)
    except EOFError:
        return False


def _is_corpus(member: tarfile.TarInfo) -> bool:
    name = PurePosixPath(member.name).name
    return member.isfile() and name.endswith(".jsonl") and not name.startswith(".")


def _holds(path: Path, expected: Content) -> bool:
    if path.stat().st_size != expected.size:
        return False
    with path.open("rb") as file:
        return _sha256(file, expected.size, "verifying") == expected.sha256


def _sha256(source: IO[bytes], size: int, activity: str, copy_to: IO[bytes] | None = None) -> str:
    digest = hashlib.sha256()
    with progress_bar(activity, size, "B") as bar:
        while chunk := source.read(_CHUNK):
            digest.update(chunk)
            if copy_to is not None:
                copy_to.write(chunk)
            bar.update(len(chunk))
    return digest.hexdigest()
