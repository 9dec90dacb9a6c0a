"""From the findings of all operations to the distinct faults behind them, worst first."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from halfcheck._core.formats import is_narrow
from halfcheck._diagnosis.causes import CRASH, TIMEOUT, UNEXPLAINED, WRITES_OUT_OF_BOUNDS
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._diagnosis.harm import remoteness, weighed
from halfcheck._report.findings import slot_names
from halfcheck._report.model import Bug, Finding, Result
from halfcheck._report.witnesses import case_in

_FATAL = (CRASH.name, TIMEOUT.name, WRITES_OUT_OF_BOUNDS.name)


class _Seen(NamedTuple):
    evidence: Evidence
    result: Result
    finding: Finding

    @property
    def key(self) -> Hashable:
        """Equal for findings that are one fault on their own showing."""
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
        """Lowest for calls that fail, then for large errors on everyday inputs."""
        op, finding = self.evidence.op, self.finding
        kind = 0 if finding.cause in _FATAL else 1 if op.inputs else 2
        is_slight, share = finding.harm == "slight", finding.count / max(self.result.checked, 1)
        distance = remoteness(op, case_in(op, finding.worst or finding.witness))
        return is_slight, kind, 0 if is_slight else distance, -share


def bugs(evidence: Sequence[Evidence], results: Sequence[Result]) -> list[Bug]:
    """Also points each violation at its bug."""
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
    """Each bug's findings, its origin's first; and those that it has only a lesser part in."""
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
    """The operation and the cause behind each of the finding's cases that was traced."""
    evidence, finding = seen.evidence, seen.finding
    yield from (c.echoes for c in evidence.constants if c.echoes and c.name == finding.detail)
    if not evidence.traces:
        return
    own = slot_names(evidence, evidence.whole_tally())
    traces = [trace for trace in evidence.traces if own.get(trace.slot) == finding.cause]
    for name, origin in {op: each.evidence for (op, _), each in by_name.items()}.items():
        if origin.model and (some := [trace for trace in traces if trace.origin == name]):
            names, job = slot_names(origin, origin.whole_tally()), origin.model.job
            yield from ((name, names.get(weighed(job, t.counterexample)[0], "")) for t in some)
