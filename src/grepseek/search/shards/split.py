"""Decides how much of a plan each shard can run alone, and how their outputs then join."""

from dataclasses import dataclass, replace

from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.plan import Plan, is_plain_cat
from grepseek.search.engine.stages import CountLines, CutCharacters, LineRange


@dataclass(frozen=True, slots=True)
class Join:
    """What the last stage that the shards run needs across the seams. By default, outputs just follow."""

    limit: int | None = None
    """Keep this many lines, or count up to this many."""
    renumber: bool = False
    """Each line has its number within its shard, after `prefix`."""
    count: bool = False
    """Each shard prints one number, or nothing for none, between `prefix` and `suffix`."""
    prefix: bytes = b""
    suffix: bytes = b""


def split_plan(plan: Plan) -> tuple[Plan, Join]:
    """The plan with only the kernel stages that shards can run. The rest get the joined stream.

    Those are the filters that treat each line alone, and then at most one stage that has a state.
    """
    # A plain `cat` has no stage in the kernel.
    places = [place for place, call in enumerate(plan.calls) if not is_plain_cat(call)]

    def keep(stages: int, join: Join) -> tuple[Plan, Join]:
        if stages == len(plan.kernel):
            return plan, join
        taken = places[stages] if stages else 0
        why = f"stage {places[stages] + 1} needs the lines of every shard in order"
        return replace(plan, kernel=plan.kernel[:stages], taken=taken, why_not_more=why), join

    for index, stage in enumerate(plan.stages):
        match stage:
            case CutCharacters():
                continue
            case LineRange(first=1):
                return keep(index + 1, Join(limit=stage.last))
            case CountLines():
                return keep(index + 1, Join(count=True, suffix=stage.suffix.encode()))
            case LineFilter() if _can_join(stage, index):
                counts = stage.output in ("count", "count matches")
                if stage.number or counts or stage.limit:
                    prefix = f"{stage.label}:".encode() if stage.label else b""
                    return keep(index + 1, Join(stage.limit, stage.number, counts, prefix))
            case _:
                return keep(index, Join())
    return plan, Join()


def _can_join(stage: LineFilter, index: int) -> bool:
    if stage.context or stage.heading or stage.colour or stage.output in ("name", "nothing"):
        return False
    # A later -n counts lines that were never sent to us, and -o hides how many lines -m has taken.
    return not (stage.number and index > 0) and not (stage.limit and "matches" in stage.output)
