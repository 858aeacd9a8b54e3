"""`grepseek cache`: see what the cache holds of your files, or delete it."""

import argparse
import sys
from datetime import datetime

from grepseek.base import cache_dir, cache_entries, clear_cache, readable_size
from grepseek.cli.printing import write

_KINDS = {"documents": "documents", "trees": "raw index", "sketches": "sketch", "shards": "shards"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["clear"], help="delete entries, and do not list them")
    parser.add_argument(
        "path", metavar="PATH", nargs="?", help="only those that hold text from this folder or file"
    )


def run(args: argparse.Namespace) -> int:
    if args.action:
        freed = clear_cache(args.path)
        print(f"Deleted {readable_size(freed)}." if freed else "There was nothing to delete.")
        return 0
    entries = cache_entries()
    print(f"The cache is {cache_dir()}." + ("" if entries else " It has no entries."), file=sys.stderr)
    if entries:
        write(f"{'LAST USED':<18}{'SIZE':>10}  {'KIND':<11}SOURCE\n")
    for entry in entries:
        used, sources = datetime.fromtimestamp(entry.last_used), ", ".join(map(str, entry.sources))
        sources += f" ({entry.choices})" if entry.choices else ""
        write(f"{used:%Y-%m-%d %H:%M}  {readable_size(entry.size):>10}  {_KINDS[entry.kind]:<11}{sources}\n")
    return 0
