from .listener import DEFAULT_HOST as DEFAULT_HOST, DEFAULT_PORT as DEFAULT_PORT
from .mcp import build_server as build_server
from .resident.process import stay_resident as stay_resident
from .resident.running import Resident as Resident, residents as residents
from .server import DEFAULT_CACHE_MB as DEFAULT_CACHE_MB, DEFAULT_MAX_PENDING as DEFAULT_MAX_PENDING
from .server import DEFAULT_WORKERS as DEFAULT_WORKERS, serve as serve
from .ui.server import AGENT_DEFAULTS as AGENT_DEFAULTS, serve_ui as serve_ui
from .vllm_launch import become_vllm as become_vllm, vllm_command as vllm_command
