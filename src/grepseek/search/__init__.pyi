from .assist.advice import advice as advice
from .assist.term import count_words as count_words
from .assist.wording import Wording as Wording, places_of as places_of
from .bench.folder import run_folder_benchmark as run_folder_benchmark
from .bench.run import BenchmarkSettings as BenchmarkSettings, check_conditions as check_conditions
from .bench.run import read_commands as read_commands, run_benchmark as run_benchmark
from .command.options import Invocation as Invocation, read_options as read_options
from .command.parsing import LONGEST_COMMAND as LONGEST_COMMAND, PROGRAMS as PROGRAMS, Pipeline as Pipeline
from .command.parsing import Refusal as Refusal, Stage as Stage, parse as parse, parse_list as parse_list
from .command.parsing import FOLDER_PROGRAMS as FOLDER_PROGRAMS, quote as quote
from .command.rules import file_operands as file_operands
from .command.sequence import read_command as read_command, run_in_turn as run_in_turn
from .documents.document_search import DocumentSearch as DocumentSearch
from .assist.order import prepare as prepare
from .documents.store import NeedsWholeCorpus as NeedsWholeCorpus
from .documents.document_search import names_the_passages as names_the_passages
from .documents.places import PlaceTable as PlaceTable
from .documents.records import DocumentRecord as DocumentRecord, StoreState as StoreState
from .documents.store import Additions as Additions, DocumentStore as DocumentStore
from .documents.tree import DocumentTree as DocumentTree
from .engine.background_build import BackgroundBuild as BackgroundBuild
from .engine.kernel import are_password_columns as are_password_columns, credentials_in as credentials_in
from .engine.kernel import credentials_of as credentials_of, keys_in as keys_in
from .engine.kernel import threads as threads
from .file.corpus import Corpus as Corpus
from .file.file_field import FILE_FIELDS as FILE_FIELDS, NoSuchFile as NoSuchFile
from .file.file_field import file_of_field as file_of_field, plain_path as plain_path, scope_of as scope_of
from .file.file_field import stage_for as stage_for
from .file.mapped_file import MappedFile as MappedFile, refuse_archive as refuse_archive
from .file.sketch_file import is_sketch as is_sketch, sketch_paths as sketch_paths
from .hits import OutputForm as OutputForm, PASSAGES as PASSAGES
from .identity import Identity as Identity, identity_of_documents as identity_of_documents
from .index import index_corpus as index_corpus
from .interface import Description as Description, NoWords as NoWords, OpenCorpus as OpenCorpus
from .interface import check_limits as check_limits
from .query import BestPassages as BestPassages, DEFAULT_MAX_BYTES as DEFAULT_MAX_BYTES
from .query import DEFAULT_FILES as DEFAULT_FILES
from .query import DEFAULT_TIMEOUT as DEFAULT_TIMEOUT, DEFAULT_TOP as DEFAULT_TOP, Focus as Focus
from .query import LONGEST_QUESTION as LONGEST_QUESTION, MOST_RANKED as MOST_RANKED, MOST_SHOWN as MOST_SHOWN
from .query import NO_FOCUS as NO_FOCUS, Query as Query, default_top as default_top
from .result import CORPUS_NAME as CORPUS_NAME, EXIT_REFUSED as EXIT_REFUSED, EXIT_TIMED_OUT as EXIT_TIMED_OUT
from .result import Result as Result
from .selection.folder_walk import Globs as Globs, Locations as Locations, Root as Root
from .selection.folder_walk import as_globs as as_globs, as_list as as_list, choices_of as choices_of
from .selection.folder_walk import chosen_roots as chosen_roots, file_named as file_named
from .selection.folder_walk import roots_of as roots_of
from .selection.folder_walk import without_questions as without_questions
from .selection.left_out import REDACTABLE as REDACTABLE, SECRET as SECRET, Why as Why
from .selection.left_out import explain_missing as explain_missing, printable_name as printable_name
from .selection.left_out import NO_DOCUMENT as NO_DOCUMENT, says_missing as says_missing
from .selection.left_out import unasked as unasked, warn_of_idle_excludes as warn_of_idle_excludes
from .selection.left_out import warn_of_left_out as warn_of_left_out, why_missing as why_missing
from .selection.trial_walk import left_out_by_a_walk as left_out_by_a_walk
from .selection.purge import purge_cache as purge_cache
from .selection.unread import HEADING as HEADING, Unread as Unread, unread_about as unread_about
from .selection.unread import with_unread as with_unread
from .shards.corpus import ShardedCorpus as ShardedCorpus
from .shards.quiet_ray import without_usage_process as without_usage_process
from .tree.folder import Folder as Folder
from .users_searcher import Searcher as Searcher, as_corpus as as_corpus
from .command.sequence import read_unexpanded as read_unexpanded
from .command.output_form import only_choose as only_choose
