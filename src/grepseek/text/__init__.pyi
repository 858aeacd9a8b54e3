from .display import heading_path as heading_path, place as place, place_in_file as place_in_file
from .excerpts import excerpt as excerpt
from .passage import (
    ALSO_SPELLED as ALSO_SPELLED,
    HEADING_GAP as HEADING_GAP,
    HEADINGS as HEADINGS,
    PLACES as PLACES,
    TABLE as TABLE,
    Passage as Passage,
    corpus_line as corpus_line,
    is_built_corpus as is_built_corpus,
    is_passage_record as is_passage_record,
    line_with_text as line_with_text,
    with_labels as with_labels,
)
from .sentences import (
    AFTER_THE_LAST_STOP as AFTER_THE_LAST_STOP,
    ANY_STOP as ANY_STOP,
    STOP_OR_COLON_AT_THE_END as STOP_OR_COLON_AT_THE_END,
    is_stop_after as is_stop_after,
    sentence_ends as sentence_ends,
)
from .spelling import fold as fold, stem as stem, without_qualifier as without_qualifier
from .words import (
    ASKING_WORDS as ASKING_WORDS,
    CHINESE_AND_JAPANESE as CHINESE_AND_JAPANESE,
    UNSPACED as UNSPACED,
    is_function_word as is_function_word,
)
