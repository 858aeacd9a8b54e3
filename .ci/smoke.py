"""Search a folder with the installed grepseek, from the command line and over MCP. It needs no ripgrep."""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

GREPSEEK = [sys.executable, "-m", "grepseek"]


def grepseek(*arguments: str) -> str:
    done = subprocess.run([*GREPSEEK, *arguments], capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


async def over_mcp(folder: str) -> str:
    server = StdioServerParameters(command=GREPSEEK[0], args=[*GREPSEEK[1:], "mcp", "--corpus", folder])
    async with Client(server) as client:
        result = await client.call_tool("shell", {"command": "rg -F lease corpus.jsonl"})
    return str(result.content)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lease.md").write_text("# Lease\n\nThe lease ends in March.\n")
        outputs = {
            "search": grepseek("search", "rg -F lease corpus.jsonl", "--corpus", folder),
            "raw search": grepseek("search", "grep -r lease .", "--raw", "--corpus", folder),
            "find": grepseek("find", "when does the lease end", "--no-rerank", "--corpus", folder),
            "mcp": asyncio.run(over_mcp(folder)),
        }
        sed = grepseek("search", "sed s/March/April/ corpus.jsonl", "--corpus", folder)
    faults = [f"{name}: {output}" for name, output in outputs.items() if "ends in March" not in output]
    if "ends in April" not in sed and "brew install gnu-sed" not in sed:
        faults.append(f"sed: {sed}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
