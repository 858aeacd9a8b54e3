"""Which thread runs a search, when slow ones hold all the workers; and room for its output."""

import asyncio
import threading

from grepseek import Result
from grepseek.search.query import Query
from grepseek.serving.search.workers import QUICK_SECONDS, OutputBudget, Workers


def test_a_quick_search_gets_past_a_slow_one_and_a_second_slow_one_waits_its_turn():
    release, tried, calls = threading.Event(), threading.Event(), []

    def run(query):
        calls.append((query.asked, query.timeout))
        if query.asked == "second" and query.timeout == QUICK_SECONDS:
            tried.set()
            return Result.out_of_time(query.timeout)
        assert query.asked != "first" or release.wait(60)
        return Result(query.asked.encode())

    async def main():
        workers = Workers(1, run)
        slow = [asyncio.create_task(workers.run(Query(name))) for name in ("first", "second")]
        await asyncio.to_thread(tried.wait, 60)
        assert await workers.run(Query("quick")) == Result(b"quick")
        assert not any(task.done() for task in slow)
        release.set()
        assert await asyncio.gather(*slow) == [Result(b"first"), Result(b"second")]
        workers.close()

    asyncio.run(main())
    assert sorted(calls) == [
        ("first", 60),
        ("quick", QUICK_SECONDS),
        ("second", QUICK_SECONDS),
        ("second", 60),
    ]


def test_room_that_a_result_does_not_need_goes_to_the_next():
    async def main():
        room, entered = OutputBudget(10), asyncio.Event()

        async def second():
            async with room.take(8):
                entered.set()

        async with room.take(8) as keep:
            waiting = asyncio.create_task(second())
            await asyncio.sleep(0.01)
            assert not entered.is_set()
            keep(2)
            await asyncio.wait_for(waiting, 60)

    asyncio.run(main())
