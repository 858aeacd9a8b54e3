from .chat.adapter import adapter_changes as adapter_changes
from .chat.converted import TOKENIZER as TOKENIZER, converted as converted
from .chat.gguf_files import REMEDY as REMEDY, find_gguf as find_gguf
from .chat.model_folder import (
    ADAPTER_CONFIG as ADAPTER_CONFIG,
    RECORD_FILE as RECORD_FILE,
    base_of as base_of,
    weights_digest as weights_digest,
)
from .reranker.cross_encoder import CrossEncoder as CrossEncoder, load_cross_encoder as load_cross_encoder
from .reranker.unavailable import RerankerUnavailable as RerankerUnavailable
from .server_process import CannotRunHere as CannotRunHere, ServerProcess as ServerProcess
