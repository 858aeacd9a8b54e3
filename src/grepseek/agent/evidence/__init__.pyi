from .attaching import attach_citations as attach_citations
from .changed_files import without_changed_sources as without_changed_sources
from .citations import check_citations as check_citations
from .claims import finds_nothing as finds_nothing
