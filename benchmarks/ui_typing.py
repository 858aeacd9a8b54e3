"""How soon the page of `grepseek ui` shows passages after each key, in a real Chromium.

    python -m benchmarks.ui_typing FOLDER QUESTIONS.jsonl [--count 20]

It types each question a key at a time. It pauses between questions, so that the reranker is at work when
the next one starts.
"""

import argparse
import json
import shutil
import statistics
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.search_server import GREPSEEK
from benchmarks.tables import heading, row

_TYPE = """async (text) => {
  const [box, results] = ["words", "results"].map((id) => document.getElementById(id));
  const times = [];
  for (let end = 1; end <= text.length; end++) {
    const drawn = new Promise((resolve) => {
      const observer = new MutationObserver(() => resolve(observer.disconnect()));
      observer.observe(results, { childList: true });
    });
    const started = performance.now();
    box.value = text.slice(0, end);
    box.dispatchEvent(new Event("input"));
    await drawn;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - started);
  }
  return times;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--count", type=int, default=20)
    args = parser.parse_args()
    questions = [json.loads(line)["question"] for line in args.questions.read_text().splitlines()]
    command = [*GREPSEEK, "ui", "--corpus", args.folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui, sync_playwright() as driver:
        try:
            assert ui.stdout is not None
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(ui.stdout.readline().strip())
            page.wait_for_selector("#model b", timeout=600_000)
            times = []
            for question in questions[: args.count]:
                times += page.evaluate(_TYPE, question)
                page.wait_for_timeout(1000)
        finally:
            ui.terminate()
    heading("Ms from a key to its results", "Keys", "Median", "95th percentile", "Most", "Within 150 ms")
    spread = statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times)
    within = statistics.fmean(each <= 150 for each in times)
    row(args.folder.name, len(times), *(f"{each:.0f}" for each in spread), f"{within:.1%}")


if __name__ == "__main__":
    main()
