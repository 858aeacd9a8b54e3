"""How each kind of model is shown results, and how its answer is finished. `Settings.dialect` names one."""

from grepseek.agent.dialects.brief.dialect import BriefDialect
from grepseek.agent.dialects.general.dialect import GeneralDialect
from grepseek.agent.dialects.paper import PaperDialect
from grepseek.models import Settings


class _GeneralWithBriefMessages(BriefDialect, GeneralDialect):
    """For a general model that is given the setting `brief`."""

    def opening_turn(self) -> None:
        """Its opening search is the general dialect's."""


def dialect_of(settings: Settings) -> type[PaperDialect]:
    if settings.dialect == "general":
        return _GeneralWithBriefMessages if settings.brief else GeneralDialect
    return BriefDialect if settings.dialect == "brief" else PaperDialect
