"""A benchmark of a folder's own files."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from shutil import rmtree

from grepseek.base import GrepSeekError
from grepseek.search.bench import measure, summary
from grepseek.search.bench.oracle import run_oracle, run_oracle_in_path_order
from grepseek.search.bench.run import BenchmarkSettings, Report, sample_of
from grepseek.search.selection.folder_walk import chosen_roots
from grepseek.search.tree.cache import PackCache
from grepseek.search.tree.folder import Folder
from grepseek.search.tree.names import WorkingFolder


def run_folder_benchmark(
    path: str | os.PathLike[str],
    lists: Mapping[str, list[str]],
    settings: BenchmarkSettings,
    say: Callable[[str], object],
) -> Report:
    """As `run_benchmark`. The real programs are timed as the command has them, and compared in path order."""
    if not Path(path).expanduser().is_dir():
        raise GrepSeekError(f"{path} is not a folder")
    if settings.cold:
        raise GrepSeekError("a cold benchmark is for a corpus file, and not for a raw folder")
    machine, report = measure.describe_machine(), Report(0)
    if settings.rebuild:
        rmtree(PackCache.of(chosen_roots(path)).folder, ignore_errors=True)
    with Folder(path, sketch=settings.sketch) as folder:
        if settings.sketch:
            seconds, report.corpus_bytes = measure.timed(partial(folder.build_sketch, progress=True))
            if report.corpus_bytes:
                report.figures["sketch"] = {"build": seconds}
                say(f"Index: {report.corpus_bytes / 1e6:,.0f} MB of text, built in {seconds:.1f} s")
        files = folder._tree.current(watch=True)
        say(f"Folder: {files.count():,} files. {machine}")
        as_written = partial(run_oracle, folder=folder.path, expand=WorkingFolder(files=files).expand)
        for index, (name, commands) in enumerate(lists.items()):
            report.timings[name], _ = measure.measure_latency(
                folder,
                commands,
                sample_of(commands, settings),
                as_written,
                assist=settings.assist and not index,
                judge=partial(run_oracle_in_path_order, folder=folder.path, files=files),
            )
            say("\n".join(["", name, "", *summary.latency_lines(report.timings[name])]))
    return report
