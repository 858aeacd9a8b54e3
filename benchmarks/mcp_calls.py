"""Times a folder's first build, the MCP handshake and warm MCP searches, for one install or several."""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time

from mcp import Client, StdioServerParameters

COMMANDS = [
    'rg -F "Multi-AZ" corpus.jsonl | head -n 5',
    'rg -F "Lambda" corpus.jsonl | rg -i -F "timeout" | head -n 5',
    'rg -i -F "maximum number of" corpus.jsonl | rg -i -F "buckets" | head -n 5',
    'rg -F "DynamoDB" corpus.jsonl | rg -i -F "item size" | head -n 5',
    'rg -F "d2.xlarge" corpus.jsonl | head -n 5',
    'rg -i -F "stop an instance" corpus.jsonl | rg -F "RDS" | head -n 5',
    'rg -F "SageMaker" corpus.jsonl | rg -i -F "built-in algorithms" | head -n 5',
    'rg -c -F "CloudTrail" corpus.jsonl',
]
ROUNDS = 5
SECONDS_FOR_THE_SKETCH = 10


async def searches(server: StdioServerParameters) -> tuple[float, list[float]]:
    started = time.perf_counter()
    async with Client(server) as client:
        handshake, seconds = time.perf_counter() - started, []
        await client.call_tool("shell", {"command": COMMANDS[0]})
        await asyncio.sleep(SECONDS_FOR_THE_SKETCH)
        for command in COMMANDS * (ROUNDS + 1):
            started = time.perf_counter()
            result = await client.call_tool("shell", {"command": command})
            seconds.append(time.perf_counter() - started)
            if result.is_error:
                sys.exit(f"{command} failed: {result.content}")
    return handshake, seconds[len(COMMANDS) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--python", nargs="+", default=[sys.executable], help="of each install to compare")
    args = parser.parse_args()
    for python in args.python:
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"GREPSEEK_CACHE": cache}
            started = time.perf_counter()
            build = [python, "-m", "grepseek", "corpus", "build", args.folder]
            subprocess.run(build, env=environment, check=True, capture_output=True)
            built = time.perf_counter() - started
            arguments = ["-m", "grepseek", "mcp", "--corpus", args.folder]
            server = StdioServerParameters(command=python, args=arguments, env=environment)
            handshake, seconds = asyncio.run(searches(server))
        mean, median = 1000 * statistics.mean(seconds), 1000 * statistics.median(seconds)
        print(f"{python}: first build {built:.1f} s, handshake {handshake:.2f} s, ", end="")
        print(f"search {mean:.1f} ms on average and {median:.1f} ms at the median")


if __name__ == "__main__":
    main()
