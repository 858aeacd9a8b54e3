from .cache.entries import CHAT_HISTORY as CHAT_HISTORY, RECORD as RECORD, cache_dir as cache_dir
from .cache.entries import cache_entries as cache_entries, clear_cache as clear_cache, delete as delete
from .cache.entries import entry_folder as entry_folder, hold as hold, is_held as is_held
from .cache.entries import make_entry as make_entry, mark_used as mark_used
from .cleanup import janitor as janitor
from .config import config_path as config_path, read_config as read_config
from .deadline import Cancelled as Cancelled, Deadline as Deadline, OutOfTime as OutOfTime
from .deadline import check_cancelled as check_cancelled, sleep_unless_cancelled as sleep_unless_cancelled
from .decoding import Undecodable as Undecodable, check_encoding as check_encoding, decode as decode
from .decoding import decode_labelled as decode_labelled
from .decoding import marked_encoding as marked_encoding, open_text as open_text, respelled as respelled
from .errors import GrepSeekError as GrepSeekError, ModelError as ModelError, needs_extra as needs_extra
from .errors import setting as setting, settings_spelled as settings_spelled
from .file_events import FileEvents as FileEvents, identity as identity
from .files import Busy as Busy, copy_bytes as copy_bytes, is_named as is_named, naming as naming
from .files import partial_path as partial_path, replacing as replacing, sole_writer as sole_writer
from .forks import holding_off_forks as holding_off_forks, not_inherited as not_inherited
from .forks import renewed_in_children as renewed_in_children
from .hub import fetching as fetching, hub_file as hub_file, load_from as load_from
from .parallel import allow_many_connections as allow_many_connections, in_background as in_background
from .parallel import map_unordered as map_unordered, usable_cores as usable_cores
from .parquet import read_parquet as read_parquet, write_parquet as write_parquet
from .tables import BadQuote as BadQuote, CHARACTERS_SAMPLED as CHARACTERS_SAMPLED, CsvRow as CsvRow
from .tables import ROWS_SAMPLED as ROWS_SAMPLED, find_delimiter as find_delimiter, read_rows as read_rows
from .terminal import printable as printable, progress_bar as progress_bar, readable_size as readable_size
from .files import Stamp as Stamp, stamp_of as stamp_of
from .files import deleted_meanwhile as deleted_meanwhile
from .cache.entries import OWN_FILES as OWN_FILES
