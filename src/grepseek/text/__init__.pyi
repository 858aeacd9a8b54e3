from .passage import (
    ALSO_SPELLED as ALSO_SPELLED,
    HEADING_GAP as HEADING_GAP,
    HEADINGS as HEADINGS,
    PLACES as PLACES,
    TABLE as TABLE,
    Passage as Passage,
    is_built_corpus as is_built_corpus,
)
from .spelling import fold as fold, stem as stem, without_qualifier as without_qualifier
