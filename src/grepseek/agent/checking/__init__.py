"""The check of a small model's answer: a reader offers its own, and one confidence decides."""

from grepseek.agent.checking.outcome import checked as checked
from grepseek.agent.checking.proposal import without_guess as without_guess
