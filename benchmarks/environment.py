"""The rate of 1,000 scripted episodes at once in `Environment`, beside that of their searches alone.

python -m benchmarks.environment CORPUS.jsonl ../shared/commands/agent.txt
"""

import argparse
import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.search_server import SearchServer
from grepseek.models.formats.wire import render_answer, render_call
from grepseek.search.users_searcher import Searcher
from grepseek.training.environment import Environment
from grepseek.training.rollout import SEARCH_THREADS

EPISODES, SEARCHES, ROUNDS = 1000, 3, 3


async def play(environment: Environment, commands: list[str]) -> float | None:
    environment.reset("Which?", ["This"])
    for command in commands:
        await environment.astep(render_call("I will search.", command))
    return (await environment.astep(render_answer("That settles it.", "This"))).reward


def as_episodes(environment: Environment, commands: list[str]) -> None:
    async def play_all() -> list[float | None]:
        scripts = (commands[at : at + SEARCHES] for at in range(0, len(commands), SEARCHES))
        return await asyncio.gather(*(play(environment.spawn(), script) for script in scripts))

    if asyncio.run(play_all()) != [1.0] * EPISODES:
        raise RuntimeError("an episode did not end with its answer")


def bare(environment: Environment, commands: list[str]) -> None:
    corpus: Searcher = environment.corpus
    limit = environment.settings.tool_max_bytes
    with ThreadPoolExecutor(SEARCH_THREADS) as threads:
        list(threads.map(lambda command: corpus.run(command, max_bytes=limit), commands))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("commands", type=Path)
    args = parser.parse_args()
    commands = list(islice(cycle(args.commands.read_text().splitlines()), EPISODES * SEARCHES))
    with SearchServer(args.corpus) as server, server.connect() as corpus:
        environment = Environment(corpus)
        # The server keeps results, so after this both ways are as quick as it can make them.
        bare(environment, commands)
        rates: dict[str, list[float]] = {"bare": [], "as_episodes": []}
        for way in [bare, as_episodes] * ROUNDS:
            started = perf_counter()
            way(environment, commands)
            rates[way.__name__].append(len(commands) / (perf_counter() - started))
    alone, within = map(median, rates.values())
    print(
        f"searches a second: {alone:.0f} alone, {within:.0f} within episodes ({within / alone:.2f} of that)"
    )


if __name__ == "__main__":
    main()
