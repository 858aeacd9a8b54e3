"""Decides how much of a plan each shard can run alone, and how their outputs then join."""

from dataclasses import dataclass, replace

from grepseek.search.filters import read_filter, read_head
from grepseek.search.plan import Plan


@dataclass(frozen=True, slots=True)
class Join:
    """What the last stage that the shards run needs across the seams. By default, outputs just follow."""

    limit: int | None = None
    """Keep this many lines, or count up to this many."""
    renumber: bool = False
    """Each line starts with its number within its shard."""
    count: bool = False
    """Each shard prints one number, or nothing for none."""


def split_plan(plan: Plan) -> tuple[Plan, Join]:
    """The plan with only the kernel stages that shards can run. The rest get the joined stream.

    Those are the filters that treat each line alone, and then at most one stage that has a state.
    """
    skipped = plan.taken - len(plan.kernel)  # a leading `cat`

    def keep(stages: int, join: Join) -> tuple[Plan, Join]:
        if stages == len(plan.kernel):
            return plan, join
        taken = skipped + stages if stages else 0
        why = f"stage {skipped + stages + 1} needs the lines of every shard in order"
        return replace(plan, kernel=plan.kernel[:stages], taken=taken, why_not_more=why), join

    for index, call in enumerate(plan.calls[skipped : plan.taken]):
        if call.program == "head":
            return keep(index + 1, Join(limit=read_head(call)))
        if call.program == "wc":
            return keep(index + 1, Join(count=True))
        found = read_filter(call)
        numbered = found.number and not found.count
        # A later -n counts lines that were never sent to us, and -o hides how many lines -m has taken.
        if (numbered and index > 0) or (found.only_matching and found.limit):
            return keep(index, Join())
        if numbered or found.count or found.limit:
            return keep(index + 1, Join(found.limit, numbered, found.count))
    return plan, Join()
