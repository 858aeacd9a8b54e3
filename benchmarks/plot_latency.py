"""Plots what `grepseek bench --out` wrote, and lists the slowest kinds of command.

python benchmarks/plot_latency.py TIMINGS.json PLOT.png
"""

import argparse
import json
import re
import statistics
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

METHODS = {
    "oracle": ("ripgrep pipeline", "#555555"),
    "sharded": ("one shard a core", "#aaaaaa"),
    "assisted": ("grepseek, assisted", "#e69f00"),
    "grepseek": ("grepseek", "#0072b2"),
}


def shape(command: str) -> str:
    return re.sub(r"(?<=-n )\d+", "N", re.sub(r'"(?:[^"\\]|\\.)*"(?= )', "X", command))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("timings", type=Path)
    parser.add_argument("plot", type=Path)
    args = parser.parse_args()
    report = json.loads(args.timings.read_text())
    files = report["timings"]
    figure, axes = plt.subplots(1, len(files), figsize=(5 * len(files), 3.6), sharey=True, squeeze=False)
    for axis, (name, rows) in zip(axes[0], files.items(), strict=True):
        for method, (label, colour) in METHODS.items():
            if times := [1000 * row[method] for row in rows if row[method] is not None]:
                axis.ecdf(times, label=label, color=colour)
        size = f"{report['corpus_bytes'] / 1e9:.3g} GB"
        axis.set(xscale="log", xlabel="milliseconds", title=f"{Path(name).name}, {size}")
        axis.grid(alpha=0.25)
        kinds = defaultdict(list)
        for row in rows:
            kinds[shape(row["command"])].append(1000 * row["grepseek"])
        print(f"{name}: mean, median and greatest ms, and count")
        for kind, times in sorted(kinds.items(), key=lambda item: -statistics.fmean(item[1]))[:6]:
            mean, median = statistics.fmean(times), statistics.median(times)
            print(f"{mean:8.1f} {median:6.1f} {max(times):7.1f} {len(times):4} {kind}")
        for row in sorted(rows, key=lambda row: -row["grepseek"])[:6]:
            print(f"{1000 * row['grepseek']:8.1f} {row['command']}")
    axes[0][0].set_ylabel("share of commands done")
    figure.legend(*axes[0][0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False)
    figure.tight_layout(rect=(0, 0.07, 1, 1))
    figure.savefig(args.plot, dpi=110)


if __name__ == "__main__":
    main()
