from .report.page import write_report as write_report
from .report.runs import Run as Run
from .runner import evaluate as evaluate
from .scoring import exact_match as exact_match, token_f1 as token_f1
from .stored_settings import settings_of_evaluation as settings_of_evaluation
from .summary import PREDICTIONS as PREDICTIONS, read_scores as read_scores
