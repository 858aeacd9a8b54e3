"""How each kind of model is shown results, and how its answer is finished. `Settings.dialect` names one."""

from grepseek.agent.dialects.brief.dialect import BriefDialect
from grepseek.agent.dialects.general.dialect import GeneralDialect
from grepseek.agent.dialects.paper import PaperDialect
from grepseek.models import Settings


class _GeneralWithBriefMessages(BriefDialect, GeneralDialect):
    """For a general model that is given the setting `brief`."""

    @staticmethod
    def streams_answer(settings: Settings) -> bool:
        return BriefDialect.streams_answer(settings) and GeneralDialect.streams_answer(settings)


def dialect_of(settings: Settings) -> type[PaperDialect]:
    if settings.dialect == "general":
        return _GeneralWithBriefMessages if settings.brief or settings.checks_support else GeneralDialect
    return BriefDialect if settings.dialect == "brief" else PaperDialect
