from .definitions import DefinitionKind as DefinitionKind, SOURCE_SUFFIXES as SOURCE_SUFFIXES
from .definitions import definition_regex as definition_regex, definitions_in as definitions_in
from .display import citation as citation, heading_path as heading_path, place as place
from .display import place_in_file as place_in_file, place_or_id as place_or_id, source_of as source_of
from .display import with_id as with_id, with_place as with_place, without_labels as without_labels
from .display import around_mark as around_mark, without_place as without_place
from .excerpts import excerpt as excerpt, excerpt_in_pieces as excerpt_in_pieces
from .passage import ALSO_SPELLED as ALSO_SPELLED, DOCUMENT_LINE as DOCUMENT_LINE, FILE_FIELD as FILE_FIELD
from .passage import HEADING_GAP as HEADING_GAP, PLACES as PLACES, Passage as Passage, TABLE as TABLE
from .passage import corpus_line as corpus_line, is_built_corpus as is_built_corpus
from .passage import is_passage_record as is_passage_record, line_with_text as line_with_text
from .passage import BY_OCR as BY_OCR, PLACE_UNITS as PLACE_UNITS, with_labels as with_labels
from .sentences import AFTER_THE_LAST_STOP as AFTER_THE_LAST_STOP, ANY_STOP as ANY_STOP
from .sentences import STOP_OR_COLON_AT_THE_END as STOP_OR_COLON_AT_THE_END, is_stop_after as is_stop_after
from .sentences import sentence_ends as sentence_ends
from .spelling import fold_in_place as fold_in_place
from .spelling import fold as fold, stem as stem, without_qualifier as without_qualifier
from .words import ASKING_WORDS as ASKING_WORDS, CHINESE_AND_JAPANESE as CHINESE_AND_JAPANESE
from .words import UNSPACED as UNSPACED, is_function_word as is_function_word
from .passage import renamed_line as renamed_line, stored_name as stored_name
from .amounts import Amount as Amount, Quantity as Quantity
from .dates import Date as Date, Day as Day, Time as Time, weekday_of as weekday_of
from .dates import dates_in as dates_in, month_names as month_names
from .figures import Figure as Figure, blanked as blanked, figures_in as figures_in
from .languages import is_english as is_english
from .units import DAY as DAY, MONTH as MONTH, PERCENT as PERCENT, UNITS as UNITS, Unit as Unit, YEAR as YEAR
