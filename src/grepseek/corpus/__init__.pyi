from .browse.browser import Browser as Browser
from .browse.files import Files as Files
from .browse.finding import find as find
from .browse.line_format import line_format as line_format
from .browse.pictures import draw_page as draw_page, source_file as source_file
from .browse.reading import keeps_lines as keeps_lines, numbered_lines as numbered_lines, overlap as overlap
from .browse.typed_commands import is_read_from_files as is_read_from_files, run_typed as run_typed
from .browse.typed_find import is_plain_words as is_plain_words, read_find as read_find
from .demo import DEMO_CORPUS as DEMO_CORPUS
from .documents.build import build_corpus as build_corpus
from .documents.document import clean as clean
from .documents.document_corpus import DocumentCorpus as DocumentCorpus
from .documents.readers.pdf.reader import Picture as Picture, picture_of_page as picture_of_page
from .documents.report import Build as Build, report_build as report_build
from .kept_open import KeptCorpora as KeptCorpora
from .location import absolute_location as absolute_location, are_documents as are_documents
from .location import check_locations as check_locations, is_server as is_server, open_corpus as open_corpus
from .remote.client import Client as Client, connect as connect
from .remote.messages import Route as Route, TOKEN_VARIABLE as TOKEN_VARIABLE, read_token as read_token
from .remote.messages import write_description as write_description, write_error as write_error
from .remote.messages import write_result as write_result, write_result_in_pieces as write_result_in_pieces
from .wiki18 import WIKI18 as WIKI18, WIKI18_FILE as WIKI18_FILE, default_wiki18_path as default_wiki18_path
from .wiki18 import download_wiki18 as download_wiki18
from .browse.on_texts import paths_searched as paths_searched
from .documents.readers.markup import STRUCK as STRUCK
