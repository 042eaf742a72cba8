"""The report's result, put together from a finished replay."""

from contextlib import suppress

import numpy as np

from suffice import words
from suffice.analysis.report import sentences, what_if
from suffice.analysis.report.answers import Question
from suffice.analysis.report.coverage import missed_groups, uncoverable_budgets
from suffice.analysis.report.pairs import open_pairs
from suffice.analysis.report.record import Record
from suffice.analysis.report.statement import caveats, stated_scopes, statement
from suffice.analysis.summary import summarize
from suffice.attempts import Attempts
from suffice.core.leaderboard import Floats, Leaderboard
from suffice.core.replay.rates import standard_errors
from suffice.core.replay.setup import Setup
from suffice.errors import InputError
from suffice.models.config import HoldoutOptions
from suffice.models.report import Answer, Holdout, RankedSystem, ReportResult

ENGINE_VERSION = "2"
"""Raise this whenever the same data and config would give another report."""


def build_result(
    record: Record, setup: Setup, tallies: list[Floats], attempts: Attempts
) -> ReportResult:
    config, roster, facts = record.config, record.roster, record.facts
    answers = _answers(record, setup, tallies)
    budget = config.budgets_pct.index(answers[0].budget_shown_pct)
    open_count, leading = open_pairs(record, budget)

    summary = _summary(record, answers)
    return ReportResult(
        statement=statement(record, summary, 0, 0, config.targets),
        summary=summary,
        answers=answers,
        notes=caveats(record, 0, 0) + _other_notes(record, setup.board, answers[0]),
        tasks=record.total_tasks,
        groups=facts.groups,
        systems=[
            RankedSystem.model_validate(roster.systems[i], from_attributes=True)
            for i in roster.ranking
        ],
        excluded_systems=facts.excluded,
        missing_tasks=facts.missing_tasks,
        errored_tasks=facts.errored_tasks,
        pairs_gaps_could_change=int(record.gaps_could_change(0).sum()),
        uncoverable_budgets_pct=[budget.budget_pct for budget in uncoverable_budgets(record)],
        open_pairs=open_count,
        leading_open_pairs=leading,
        missed_groups=missed_groups(record, budget),
        policies=config.resolved_policies(),
        sensitivity=what_if.sensitivity(record, config.pairs[0], config.targets),
        holdout=_holdout(record),
        dataset=summarize(attempts),
        content_hash=attempts.content_hash,
        config=config,
        engine_version=ENGINE_VERSION,
    )


def _answers(record: Record, setup: Setup, tallies: list[Floats]) -> list[Answer]:
    answers, batch_sizes = [], np.diff(setup.batch_starts)
    for policy, threshold in record.cells:
        both_lines = tallies[policy][:, :, :, threshold :: len(record.thresholds)]
        for i, (name, scope) in enumerate(zip(record.config.pairs, setup.scopes, strict=True)):
            question = Question(record, policy, threshold, scope, record.config.targets)
            errors = standard_errors(both_lines[..., i, :], batch_sizes, question.curves)
            answers.append(question.answer(name, errors))
    return answers


def _summary(record: Record, answers: list[Answer]) -> list[str]:
    config = record.config
    known = {answer.pairs: answer for answer in answers[: len(config.pairs)]}
    names = stated_scopes(config.pairs[0])
    for name in set(names) - set(known):
        known[name] = Question(record, 0, 0, record.roster.scope(name), config.targets).answer(name)
    return [known[name].summary for name in names]


def _holdout(record: Record) -> Holdout | None:
    # A split that the user asked for was checked at the start. The usual one may not exist.
    with suppress(InputError):
        split = record.roster.split(record.config.holdout or HoldoutOptions())
        return what_if.holdout(record, split, record.config.targets, record.cells)
    return None


def _other_notes(record: Record, board: Leaderboard, headline: Answer) -> list[str]:
    notes = [
        f"The rate of {sentences.RATE_LABELS[name]} is unsupported: no pair's full decision could"
        " show one, so it blocks no budget."
        for name in headline.unsupported
        if headline.positive_pairs + headline.negative_pairs
    ]
    systems = len(board.systems)
    if apart := (systems * (systems - 1) - int(record.roster.comparable.sum())) // 2:
        notes.append(f"Left out for having no task in common: {words.count(apart, 'pair')}.")
    for measure, values in board.measures.items():
        without = [board.systems[i] for i in np.flatnonzero(np.nansum(values, axis=1) <= 0)]
        if without:
            name = measure.removesuffix("_ms")
            notes.append(
                f"Left out of the {name} figures, having none: {words.listing(without, 20)}."
            )
    notes += [
        f"The {policy.name} policy is a diagnostic: its selection reads the full results, which a"
        " real run can't."
        for policy in record.config.resolved_policies()
        if policy.selection == "neyman"
    ]
    return notes
