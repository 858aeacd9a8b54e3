"""A page's style sheet or script, with the part that draws steps."""

from importlib.resources import files


def with_steps(package: str, *names: str) -> str:
    """The files of a package, all `.css` or all `.js`, as one."""
    shared = files(__package__) / f"steps.{names[0].rpartition('.')[2]}"
    parts = [shared, *(files(package) / name for name in names)]
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)
