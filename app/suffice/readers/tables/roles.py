"""The usual names of each column."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

# For each of our columns: names that are as good as one another, then names of last resort.
_NAMES = {
    "system": (
        "model agent submission system_name system_id model_name model_id model_name_or_path"
        " agent_name agent_id",
        "llm method",
    ),
    "task": (
        "instance_id task_id example_id sample_id question_id problem_id case_id item_id test_id"
        " doc_id task_name instance example",
        "id qid question problem sample item case test test_case",
    ),
    "score": (
        "resolved passed success reward pass1 pass_at_1 pass solved correct is_correct is_resolved"
        " accuracy acc",
        "result outcome exact_match em f1 f1_score acc_norm",
    ),
    "group": ("repo domain category repository", "subject topic"),
    "trial": ("trial_id trial_index epoch attempt repeat repetition rollout", ""),
    "benchmark": ("", ""),
    "status": ("", ""),
    "error": ("errored is_error", ""),
    "hard_violation": ("", ""),
    "date": ("run_date submission_date", ""),
    "cost": ("cost_usd total_cost", ""),
    "latency_ms": ("duration_ms latency_s latency_seconds duration_s duration_seconds", ""),
    "input_tokens": ("prompt_tokens total_input_tokens", ""),
    "output_tokens": ("completion_tokens total_output_tokens", ""),
    "steps": ("num_steps n_steps", ""),
}
TOTAL = re.compile(
    r"(((grand )?totals?|mean|average|avg\.?|overall)([ _](score|accuracy|solved|passed))?"
    r"|accuracy|(pass|solve|success|resolve|win)[ _]rate)( ?\(%\))?:?",
    re.IGNORECASE,
)
ROLES = list(_NAMES)
OWN, USUAL, LAST_RESORT = range(3)
_MAX_NAME_LENGTH = 50
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")

type RoleOf = Callable[[str], str | None]
"""What a column of this name would be, if anything."""


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """A name without case, spaces or punctuation: "Task ID" and "task_id" are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


_RANKED = {
    fold(name): (role, rank)
    for role, others in _NAMES.items()
    for rank, names in enumerate((role, *others))
    for name in names.split()
}


def role_of(name: str) -> str | None:
    ranked = _RANKED.get(fold(name)) if len(name) < _MAX_NAME_LENGTH else None
    return ranked[0] if ranked else None


def rank_of(name: str) -> int:
    return _RANKED[fold(name)][1]


def is_unnamed(name: str) -> bool:
    """Whether a column has no name of its own, like the index that pandas saves."""
    return _UNNAMED.fullmatch(name) is not None


def in_seconds(name: str) -> bool:
    return re.search(r"[\W_](s|secs?|seconds)\W*$|[a-z]Seconds$", name, re.IGNORECASE) is not None
