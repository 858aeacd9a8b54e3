"""The dialect of a general model, which has not been trained to search and is given every help."""

from grepseek.agent.dialects.paper import PaperDialect


class GeneralDialect(PaperDialect):
    browses = follows_up = drops_old_results = holds_to_the_format = True
