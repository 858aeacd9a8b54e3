"""The pages of a picture, in shades of grey."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from grepseek.corpus.documents.document import Unreadable

MOST_MEGAPIXELS = 120
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")


def grey_frame(path: Path, number: int, longest: int) -> Image.Image:
    """As a viewer shows it, and with about so many pixels on its longer side at most."""
    with opened_picture(path) as picture:
        picture.seek(number - 1)
        shrink = max(picture.size) / longest
        picture.draft("L", (int(picture.width / shrink), int(picture.height / shrink)))
        # A fax has twice as many dots across as down.
        across, down = picture.info.get("dpi", (1, 1))
        frame = ImageOps.exif_transpose(picture)
    if frame.has_transparency_data:
        frame = frame.convert("RGBA")
        is_light = ImageStat.Stat(frame.convert("L"), frame.getchannel("A")).median[0] > 200
        frame = Image.alpha_composite(Image.new("RGBA", frame.size, "black" if is_light else "white"), frame)
    elif frame.mode.startswith("I"):
        frame = frame.convert("I")
        lightest = cast(tuple[int, int], frame.getextrema())[1] or 1
        frame = frame.point(lambda shade: shade * (255 / lightest))
    frame = frame.convert("L")
    if down and 1.5 < across / down < 2.5:
        frame = frame.resize((frame.width, 2 * frame.height))
    # A long screenshot or a till's receipt would shrink to nothing.
    if (shrink := (frame.width * frame.height / 0.7) ** 0.5 / longest) > 1:
        frame = frame.resize((int(frame.width / shrink), int(frame.height / shrink)), Image.Resampling.BOX)
    return frame


@contextmanager
def opened_picture(path: Path) -> Iterator[Image.Image]:
    too_large = f"it has more than the limit of {MOST_MEGAPIXELS} megapixels"
    with path.open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as picture:
                if picture.width * picture.height > MOST_MEGAPIXELS * 10**6:
                    raise Unreadable(too_large)
                yield picture
        except Image.DecompressionBombError:
            raise Unreadable(too_large) from None
        except UnidentifiedImageError:
            raise
        except OSError as error:
            raise Unreadable(f"it is a broken picture ({error})") from None


# Our own limit is checked instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
