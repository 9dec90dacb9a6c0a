"""From the findings of all operations to the distinct faults behind them, worst first."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from halfcheck._core.batch import Sample
from halfcheck._core.common_causes import CRASH, TIMEOUT, UNEXPLAINED, WRITES_OUT_OF_BOUNDS
from halfcheck._core.formats import is_narrow
from halfcheck._core.harm import remoteness
from halfcheck._core.report import Bug, Finding, Result
from halfcheck._report.findings import case_in
from halfcheck._runner.evidence import Evidence

_FATAL = (CRASH.name, TIMEOUT.name, WRITES_OUT_OF_BOUNDS.name)


class _Seen(NamedTuple):
    evidence: Evidence
    result: Result
    finding: Finding

    @property
    def key(self) -> Hashable:
        """Return a key that is equal for findings that look like the same fault."""
        op, finding = self.evidence.op, self.finding
        fmt = op.result if is_narrow(op.result) else op.source
        what: Hashable = finding.detail
        if not op.inputs:
            what = op.name
        elif finding.cause in (UNEXPLAINED.name, *_FATAL):
            what = finding.count, *finding.witness.inputs
        return fmt.name, finding.cause, what

    @property
    def urgency(self) -> tuple[bool, int, float, float]:
        """Return a sort key that puts failing calls first, then large errors on common inputs."""
        op, finding = self.evidence.op, self.finding
        kind = 0 if finding.cause in _FATAL else 1 if op.inputs else 2
        is_slight, share = finding.harm == "slight", finding.count / max(self.result.checked, 1)
        distance = remoteness(op, case_in(op, finding.worst or finding.witness))
        return is_slight, kind, 0 if is_slight else distance, -share


def bugs(evidence: Sequence[Evidence], results: Sequence[Result]) -> list[Bug]:
    """Group the violations into bugs, worst first, and point each violation at its bug."""
    groups: list[tuple[list[_Seen], list[_Seen]]] = []
    for backend in dict.fromkeys(result.backend for result in results):
        pairs = (each for each in zip(evidence, results, strict=True) if each[1].backend == backend)
        groups += _grouped([_Seen(e, r, f) for e, r in pairs for f in r.violations])

    def is_slight(own: list[_Seen]) -> bool:
        return all(each.finding.harm == "slight" for each in own)

    groups.sort(key=lambda group: (is_slight(group[0]), group[0][0].urgency))
    found = []
    for index, (own, also) in enumerate(groups):
        for each in own:
            each.finding.bug = index
        first = own[0]
        found.append(
            Bug(
                backend=first.result.backend,
                cause=first.finding.cause,
                harm="slight" if is_slight(own) else "gross",
                origin=first.result.op,
                ops=list(dict.fromkeys(each.result.op for each in (*own, *also))),
            )
        )
    return found


def _grouped(seen: list[_Seen]) -> list[tuple[list[_Seen], list[_Seen]]]:
    """Return each bug's findings (its origin's first), and those that it only partly causes."""
    by_name = {(each.result.op, each.finding.cause): each for each in reversed(seen)}
    groups: dict[Hashable, tuple[list[_Seen], list[_Seen]]] = {}
    traced = []
    for each in seen:
        if origins := Counter(
            by_name[name].key for name in _origins(each, by_name) if name in by_name
        ):
            traced.append((each, [key for key, _ in origins.most_common()]))
        else:
            groups.setdefault(each.key, ([], []))[0].append(each)
    for each, (main, *lesser) in traced:
        groups[main][0].append(each)
        for key in lesser:
            groups[key][1].append(each)
    return list(groups.values())


def _origins(seen: _Seen, by_name: dict[tuple[str, str], _Seen]) -> Iterator[tuple[str, str]]:
    """Name the operation and the cause behind each of the finding's cases that was traced."""
    diagnosis = seen.evidence.diagnosis
    if not (diagnosis and diagnosis.traces):
        return
    own = _by_outcome(seen.evidence)
    # A cause with a model has one finding, but each member of a table has its own.
    key = seen.finding.cause, seen.finding.detail
    traces = [
        t
        for t in diagnosis.traces
        if t.outcome in own and (own[t.outcome].cause, own[t.outcome].detail) == key
    ]
    for name, origin in {op: each.evidence for (op, _), each in by_name.items()}.items():
        if origin.diagnosis and (some := [trace for trace in traces if trace.origin == name]):
            cases, got = (
                np.array(each, np.uint64)
                for each in zip(*((t.case, t.got) for t in some), strict=True)
            )
            outcomes = origin.diagnosis.checker.outcomes_of(
                Sample.of_words(origin.op, cases.T.copy(), got)
            )
            theirs = _by_outcome(origin)
            yield from ((name, theirs[each].cause) for each in outcomes.tolist() if each in theirs)


def _by_outcome(evidence: Evidence) -> dict[int, Finding]:
    checker, counts = evidence.by_checker()[0]
    return {
        each: found for outcomes, found in checker.findings(counts).items() for each in outcomes
    }
