"""A question is a template whose slots are filled from a type's training mentions and a glossary."""

from lab.questions import slots  # noqa: F401  (registers the shipped ones)
from lab.questions.build import build_questions, build_wordings, explain_questions
from lab.questions.drawing import draw_wordings
from lab.questions.settings import QuestionSettings, Wording
from lab.questions.subject import Question, Subject
from lab.questions.templates import register_slot
from lab.questions.terms import Term

__all__ = [
    "Question",
    "QuestionSettings",
    "Subject",
    "Term",
    "Wording",
    "build_questions",
    "build_wordings",
    "draw_wordings",
    "explain_questions",
    "register_slot",
]
