"""A picture in a size that MCP clients accept."""

import base64
import io

from mcp.types import ImageContent

_LONGEST_SIDE = 1568
"""Pixels. Models' servers shrink anything larger, or refuse it."""
MOST_PICTURE_BYTES = 700_000
"""Some clients refuse a result of over a megabyte, and base64 adds a third."""


def image_content(png: bytes) -> ImageContent:
    """Print stays a PNG, which keeps it sharp. A photograph or a scan may fit only as a JPEG."""
    from PIL import Image  # Most sessions never ask for a picture.

    picture = Image.open(io.BytesIO(png))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    for kind, quality in (("png", 0), ("jpeg", 85), ("jpeg", 60), ("jpeg", 20)):
        picture.save(saved := io.BytesIO(), kind, quality=quality)
        if saved.tell() <= MOST_PICTURE_BYTES:
            break
    return ImageContent(
        type="image", data=base64.b64encode(saved.getvalue()).decode(), mime_type=f"image/{kind}"
    )
