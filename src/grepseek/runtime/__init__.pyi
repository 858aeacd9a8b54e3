from .chat.adapter import adapter_changes as adapter_changes
from .chat.converted import converted_chat_model as converted_chat_model
from .chat.gguf_files import download_remedy as download_remedy, find_gguf as find_gguf
from .chat.model_folder import ADAPTER_CONFIG as ADAPTER_CONFIG, RECORD_FILE as RECORD_FILE
from .chat.model_folder import base_of as base_of, weights_digest as weights_digest
from .encoders.cross_encoder import CrossEncoder as CrossEncoder, load_cross_encoder as load_cross_encoder
from .encoders.cross_encoder import load_multilingual_cross_encoder as load_multilingual_cross_encoder
from .encoders.hosted import EncoderUnavailable as EncoderUnavailable, retry_encoders as retry_encoders
from .encoders.reader import Token as Token, load_reader as load_reader
from .host_process import CannotRunHere as CannotRunHere, HostProcess as HostProcess
