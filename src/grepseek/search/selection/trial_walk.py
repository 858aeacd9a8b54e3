"""What a walk leaves out of a folder that is not to be searched itself."""

from collections.abc import Callable
from pathlib import Path

from grepseek import _native
from grepseek.search.selection.folder_walk import Root
from grepseek.search.selection.left_out import Why


def left_out_by_a_walk(top: Path, entering: Callable[[str], object]) -> dict[str, Why]:
    """A folder's name ends in a slash. `entering` is told of each folder's path before it is listed."""
    (tree := _native.Tree([Root(top, "")], top.parent, None)).refresh(None, entering)
    return {name + "/" * is_folder: Why[why] for name, why, is_folder in tree.files().left_out()}
