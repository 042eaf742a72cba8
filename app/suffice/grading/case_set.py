"""A set of cases: immutable, and known by its content."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from suffice.errors import InputError, LimitError
from suffice.grading.leakage import FoundLeak, find_leaks
from suffice.grading.trace import Trace, canonical_json
from suffice.models.cases import Case, CaseSetSummary, Leak, LeakKind

MAX_CASES = 200_000
MAX_TAGS = 100
SHOWN_LEAKS = 200
SHOWN_CASES = 20


class CaseSet:
    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases = sorted(cases, key=lambda case: (case.benchmark, case.id))
        if len({name for case in self.cases for name in case.columns}) > MAX_TAGS:
            raise LimitError(f"The cases have over {MAX_TAGS} tags; move some to `metadata`.")
        self.sensitive = [case.sensitive for case in self.cases]
        self._places: dict[str, dict[str, int]] = {}
        """By id, and then by benchmark."""
        for place, case in enumerate(self.cases):
            self._places.setdefault(case.id, {})[case.benchmark] = place

    def place_of(self, trace: Trace) -> int | None:
        """Where a trace's case is. The benchmark can be left out on one side, if ids are unique."""
        places = self._places.get(str(trace.task))
        if places is None:
            return None
        if trace.benchmark in places:
            return places[trace.benchmark]
        if trace.benchmark:
            return places.get("") if len(places) == 1 else None
        if len(places) > 1:
            raise InputError(
                f"Several benchmarks have a case {trace.task!r}. Give each trace a `benchmark`."
            )
        return next(iter(places.values()))

    @cached_property
    def lines(self) -> list[bytes]:
        """Each case in its one canonical form."""
        return [
            canonical_json(case.model_dump(mode="json", exclude_unset=True, exclude_defaults=True))
            for case in self.cases
        ]

    @cached_property
    def content_hash(self) -> str:
        return hashlib.sha256(b"\n".join(self.lines)).hexdigest()

    @cached_property
    def _leaks(self) -> list[FoundLeak]:
        return list(find_leaks(self.cases))

    @cached_property
    def leak_kinds(self) -> dict[int, set[LeakKind]]:
        """By place, for the cases that are part of a leak."""
        kinds = defaultdict(set)
        for leak in self._leaks:
            for place in leak.places:
                kinds[place].add(leak.kind)
        return dict(kinds)

    @cached_property
    def summary(self) -> CaseSetSummary:
        ids = [case.id for case in self.cases]
        return CaseSetSummary(
            content_hash=self.content_hash,
            cases=len(self.cases),
            sensitive_cases=sum(self.sensitive),
            splits=dict(sorted(Counter(case.split for case in self.cases if case.split).items())),
            leaked_cases=len(self.leak_kinds),
            leakage=[
                Leak(kind=kind, detail=detail, cases=[ids[place] for place in places[:SHOWN_CASES]])
                for kind, detail, places in self._leaks[:SHOWN_LEAKS]
            ],
        )
