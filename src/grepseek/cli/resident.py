"""`grepseek resident`: see the process that keeps corpora and models warm, or stop it."""

import argparse
import sys
from datetime import datetime

from grepseek.base import readable_size
from grepseek.cli.printing import write
from grepseek.serving import residents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["stop"], help="stop it, and do not show it")
    parser.epilog = (
        "search, find and ask start it on Linux. It leaves after $GREPSEEK_KEEP_WARM idle seconds "
        "(default: 600), and with 0 it never starts."
    )


def run(args: argparse.Namespace) -> int:
    if not (running := residents()):
        print("No resident process is running.", file=sys.stderr)
    elif args.action:
        for each in running:
            each.stop()
            print(f"Stopped process {each.pid}.")
    else:
        write(f"{'PID':<9}{'STARTED':<18}{'MEMORY':>10}  PROGRAM\n")
        for each in running:
            started = datetime.fromtimestamp(each.started)
            write(
                f"{each.pid:<9}{started:%Y-%m-%d %H:%M}  {readable_size(each.memory):>10}  {each.program}\n"
            )
    return 0
