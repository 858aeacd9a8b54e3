"""Searches of raw folders, beside ripgrep and ripgrepx.

    python -m benchmarks.trees.run ../shared /tmp/trees --rgx PATH [guides] [source] [growth]

`--rgx` is the program that `pip install ripgrepx` installs. It needs GNU time, and 8 GB in that folder.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.ranking.corpora import Corpora
from benchmarks.tables import heading, milliseconds, row
from benchmarks.trees.commands import make_commands
from grepseek.search.bench.measure import timed
from grepseek.search.bench.oracle import run_oracle, run_oracle_in_path_order
from grepseek.search.index import index_corpus
from grepseek.search.tree.folder import Folder
from grepseek.search.tree.names import WorkingFolder

_GREPSEEK = Path(sys.executable).with_name("grepseek")
_WITH_RGX = "All that `rgx` can run"
_FOR_A_WORD = re.compile(r"rg -n -F \w+")
_NAMES_A_PATH = re.compile(r"^rg -n (-i )?\w+ \S+$|^(cat|head|sed) ")


def source_tree(corpora: Corpora) -> Path:
    if not (path := corpora.folder / "source").exists():
        for name in ("torch", "transformers"):
            spec = find_spec(name)
            assert spec and spec.origin
            shutil.copytree(Path(spec.origin).parent, path / name)
    return path


def tenfold(corpora: Corpora) -> Path:
    if not (path := corpora.folder / "tenfold").exists():
        for copy in range(10):
            shutil.copytree(corpora.guides_folder, path / f"copy{copy}")
    return path


def commands_for(root: Path) -> dict[str, str]:
    with Folder(root) as folder:
        listing = folder.run("rg --files").stdout
    return make_commands(root, os.fsdecode(listing).splitlines())


def measure(root: Path, rgx: Path) -> None:
    call = partial(subprocess.run, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    commands = commands_for(root)
    call(["rg", "-a", "-c", "so that it is in memory"])
    build = milliseconds(partial(call, [_GREPSEEK, "index", root, "--raw"], check=True))
    size = index_corpus(root, raw=True).sketch_bytes
    words = [command for command in commands if _FOR_A_WORD.fullmatch(command)]
    # rgx has its turn apart, because its server stays busy for as long as other programs read the tree.
    with rgx_server(partial(call, check=False), rgx) as rgx_build:
        # For a command that names a folder, it would start another server and build another index.
        whole = [each for each in commands if each.startswith("rg ") and not _NAMES_A_PATH.search(each)]
        peer = {command: time_rgx(command, root, rgx) for command in whole}
        peer_processes = [cost_of([rgx, *command.split()[1:]], root) for command in words]
    print(f"\n{root.name}: the index has {size / 1e6:.0f} MB")
    print(f"First build: {build / 1000:.2f} s; rgx {rgx_build:.2f} s")
    in_a_running_process(root, commands, peer)
    as_whole_processes(root, words, peer_processes)


@contextmanager
def rgx_server(call: Callable[..., subprocess.CompletedProcess[bytes]], rgx: Path) -> Iterator[float]:
    """Gives the seconds until its index was ready."""
    started = time.perf_counter()
    call([rgx, "--server", "start"])
    try:
        while not re.search(rb"\bready\b", call([rgx, "--server", "status"]).stdout):
            time.sleep(0.05)
        yield time.perf_counter() - started
    finally:
        call([rgx, "--server", "stop"])


def time_rgx(command: str, root: Path, rgx: Path) -> float | None:
    """Seconds, unless it lacks one of the command's options."""
    script = ["bash", "-c", f"{rgx}{command[2:]}"]
    seconds, done = timed(
        partial(subprocess.run, script, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    )
    return seconds if done.returncode < 2 and not done.stderr else None


def in_a_running_process(root: Path, commands: dict[str, str], peer: dict[str, float | None]) -> None:
    times, differing, handed_over = defaultdict[str, list[tuple[float, ...]]](list), [], 0
    with Folder(root) as folder:
        files = folder._tree.current(watch=True)
        for command, kind in commands.items():
            ours, result = timed(partial(folder.run, command))
            theirs, _ = timed(partial(run_oracle, command, root, WorkingFolder(files=files).expand))
            differing += [command] * (result != run_oracle_in_path_order(command, root, files))
            handed_over += result.route == "programs"
            for group in [kind, "All", *["All that start with `rg`"] * command.startswith("rg ")]:
                times[group].append((ours, theirs))
            if seconds := peer.get(command):
                times[_WITH_RGX].append((ours, theirs, seconds))
        changed = root / files.below("")[files.count() // 2]
        after_a_change = [after_touching(folder, changed) for _ in range(20)]
    heading("Mean ms in a running process", "Commands", "GrepSeek", "Real programs", "`rgx`")
    groups = [(group, rows, statistics.fmean) for group, rows in times.items()]
    groups += [(f"{group}: median", times[group], statistics.median) for group in ("All", _WITH_RGX)]
    for group, rows, average in sorted(groups, key=lambda each: each[0].startswith("All")):
        ours, *others = (1000 * average(column) for column in zip(*rows, strict=True))
        row(group, len(rows), f"{ours:.1f}", *(f"{other:.0f} ({other / ours:.1f}x)" for other in others))
    print(f"\n{files.count():,} files")
    print(f"A search for nothing after one file has changed: {statistics.median(after_a_change):.1f} ms")
    print(
        f"Handed over to the real programs: {handed_over}. Outputs that differ: {len(differing)}",
        *differing,
        sep="\n",
    )


def after_touching(folder: Folder, path: Path) -> float:
    path.touch()
    return milliseconds(partial(folder.run, "rg -F 'No Such Phrase'"))


def as_whole_processes(root: Path, commands: list[str], peer: list[tuple[float, float]]) -> None:
    ways = {
        "`grepseek search --raw`": lambda command: [_GREPSEEK, "search", command, "--corpus", root, "--raw"],
        "The same with no index": lambda command: [*ways["`grepseek search --raw`"](command), "--no-sketch"],
        "`rg`": str.split,
    }
    runs = [{name: cost_of(way(command), root) for name, way in ways.items()} for command in commands]
    costs = {name: [run[name] for run in runs] for name in ways} | {"`rgx`, without its server": peer}
    heading("A whole process, for a word", "Mean ms", "Times `rg`", "MB resident")
    means = {name: statistics.fmean(spent for spent, _ in each) for name, each in costs.items()}
    for name, mean in means.items():
        memory = statistics.median(megabytes for _, megabytes in costs[name])
        row(name, f"{mean:.0f}", f"{mean / means['`rg`']:.2f}", f"{memory:.0f}")


def cost_of(argv: list[str | Path], root: Path) -> tuple[float, float]:
    """Milliseconds, and the most megabytes that it held, mapped files included."""
    call = partial(subprocess.run, argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    megabytes = memory_of(argv, root)
    return milliseconds(call), megabytes


def memory_of(argv: list[str | Path], root: Path) -> float:
    # A child of this process would start with this one's size as its peak.
    timed_argv = ["time", "--format=%M", *argv]
    done = subprocess.run(timed_argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    return int(done.stderr.split()[-1]) / 1000


def growth(roots: list[Path]) -> None:
    """The same commands on each tree, which leaves out those that name a path."""
    commands = [each for each in commands_for(roots[0]) if not _NAMES_A_PATH.search(each)]
    words = [each for each in commands if _FOR_A_WORD.fullmatch(each)]
    columns = []
    for root in roots:
        subprocess.run(["rg", "-a", "-c", "so that it is in memory", root], check=False)
        started = time.perf_counter()
        build_memory = memory_of([_GREPSEEK, "index", root, "--raw"], root)
        build = time.perf_counter() - started
        whole = [cost_of([_GREPSEEK, "search", each, "--corpus", root, "--raw"], root) for each in words]
        with Folder(root) as folder:
            files = folder._tree.current(watch=True)
            run = partial(folder.run, max_bytes=sys.maxsize)
            times = [milliseconds(partial(run, command)) for command in commands]
            for command in commands[::16]:
                assert run(command) == run_oracle_in_path_order(command, root, files), command
            changed = root / files.below("")[files.count() // 2]
            after_a_change = [after_touching(folder, changed) for _ in range(20)]
        columns.append(
            {
                "Files": files.count(),
                "First build, seconds": build,
                "First build, MB resident": build_memory,
                "The index, MB": index_corpus(root, raw=True).sketch_bytes / 1e6,
                f"Running process, mean ms of {len(commands)} commands": statistics.fmean(times),
                "Running process, median ms": statistics.median(times),
                "A search for nothing after one change, ms": statistics.median(after_a_change),
                "Whole process, mean ms": statistics.fmean(spent for spent, _ in whole),
                "Whole process, MB resident": statistics.median(megabytes for _, megabytes in whole),
            }
        )
    heading("Growth", "The guides", "Ten copies", "Ratio")
    for name, one in columns[0].items():
        row(name, f"{one:,.1f}", f"{columns[1][name]:,.1f}", f"{columns[1][name] / one:.1f}")


def main() -> None:
    tables: dict[str, Callable[[], None]] = {
        "guides": lambda: measure(corpora.guides_folder, args.rgx.absolute()),
        "source": lambda: measure(source_tree(corpora), args.rgx.absolute()),
        "growth": lambda: growth([corpora.guides_folder, tenfold(corpora)]),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the trees are made and kept")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)} (default: all)")
    parser.add_argument("--rgx", type=Path, required=True)
    args = parser.parse_intermixed_args()
    corpora, caches = Corpora(args.shared, args.folder.absolute()), args.folder.absolute() / "caches"
    os.environ |= {"GREPSEEK_CACHE": str(caches / "grepseek"), "RGX_CACHE_DIR": str(caches / "rgx")}
    for name in args.tables or tables:
        shutil.rmtree(caches, ignore_errors=True)
        caches.mkdir(parents=True)
        tables[name]()


if __name__ == "__main__":
    main()
