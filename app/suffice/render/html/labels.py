"""Short names for a report's scopes and answers."""

from suffice import words
from suffice.models.report import Answer

_SCOPES = {
    "all": "All pairs",
    "top": "Top {}",
    "adjacent": "Neighbours in rank",
    "within": "Within {} pp",
    "against": "Against {}",
    "frontier": "Against the best before",
    "one_way": "Each pair one way",
}


def scope_name(scope: str) -> str:
    kind, _, argument = scope.partition(":")
    return _SCOPES[kind].format(argument)


def is_saving(answer: Answer) -> bool:
    """On a small benchmark, the minimum budget may round up to every task."""
    return bool(answer.saving and answer.saving.tasks)


def minimum_name(answer: Answer) -> str:
    if not answer.positive_pairs + answer.negative_pairs:
        return words.BLANK
    return words.budget(answer.minimum_budget_pct) if is_saving(answer) else "Full run"
