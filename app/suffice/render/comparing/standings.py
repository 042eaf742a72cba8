"""The leaderboard as a document."""

from collections.abc import Iterator

from suffice.models.standings import Standings
from suffice.render.comparing import figures
from suffice.render.document import Block, Grid, Heading
from suffice.words import amount, count, percent


def standings_blocks(standings: Standings) -> Iterator[Block]:
    systems, config = standings.systems, standings.config
    yield Heading(f"{count(len(systems), 'system')} on {count(standings.tasks, 'task')}", 1)
    columns = {
        "Rank": [str(system.rank) for system in systems],
        "System": [system.name for system in systems],
        "Score": [percent(system.score) for system in systems],
        figures.interval_header(config): [figures.score_range(one.interval) for one in systems],
        "Ranks": ["–".join(map(str, dict.fromkeys(system.rank_range))) for system in systems],
    }
    if standings.frontier:
        columns["Cost/task"] = [
            ("◆ " if system.on_frontier else "") + amount(system.cost_per_task)
            for system in systems
        ]
    yield _grid(columns, text_columns=2)
    yield " ".join(_notes(standings))

    names = {"System": columns["System"]}
    reliability, spreads = figures.reliability_cells(systems), figures.spread_cells(systems)
    if config.k is None:
        # Every k is in the JSON. Here there is room for the two smallest.
        for heading in [heading for heading in reliability if heading.startswith("pass")][4:]:
            del reliability[heading]
    if reliability:
        yield Heading("Reliability")
        yield _grid(names | reliability)
    if "Tokens" in spreads:
        del spreads["Input tokens"], spreads["Output tokens"]
    if spreads:
        yield Heading("For each attempt: median / P95 / P99")
        yield _grid(names | spreads)
    if config.pairs == "all" and standings.pairs:
        yield Heading("Pairs (* significant)")
        rows = [[p.candidate, p.baseline, *figures.difference_cells(p)] for p in standings.pairs]
        yield Grid(["Candidate", "Baseline", *figures.difference_headers(config)], rows, 2)
    yield from figures.finding_blocks(standings.findings)
    yield standings.question


def _grid(columns: dict[str, list[str]], text_columns: int = 1) -> Grid:
    return Grid(list(columns), list(zip(*columns.values(), strict=True)), text_columns)


def _notes(standings: Standings) -> Iterator[str]:
    config = standings.config
    if standings.pairs_tested:
        yield (
            f"{standings.pairs_significant:,} of {count(standings.pairs_tested, 'pair')} differ"
            f" after {figures.correction_name(config)}'s correction, and Ranks gives the places"
            " that those leave open."
        )
    if standings.detectable_pp is not None:
        yield (
            f"Between typical neighbours, this benchmark finds a true difference of"
            f" {standings.detectable_pp:.1f} pp {percent(config.power, 0)} of the time."
        )
    if standings.frontier:
        yield "◆ marks the cost frontier: no other system is as cheap and as good."
