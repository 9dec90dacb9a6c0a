"""One call of one backend on an array or on blocks, with a line for each result."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from halfcheck._cli.explain.trial import Trial, compared, flags_in_words
from halfcheck._core import layouts
from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Sample
from halfcheck._core.checker import best_fitting
from halfcheck._core.memory import Calls
from halfcheck._core.words import plural
from halfcheck._errors import printable
from halfcheck._report import terminal
from halfcheck._report.outline import Table
from halfcheck._runner.calls import where
from halfcheck._runner.calls.other_layouts import cause_in

_SHOWN = 24
_SHOWN_OF_ROWS = 40


def show(trial: Trial, call: Calls) -> bool:
    """Returns whether all went well."""
    op, out, count = trial.op, terminal.console(), len(call.inputs)
    what = plural(count, op.noun) if op.takes_rows else f"an array of {count:,}"
    title = printable(f"{op.name} on {trial.name}: {what}")
    returned = trial.make_call(call)
    if returned is None:
        out.print(f"{title}\nIt refuses this layout, as it may.")
        return True
    # Results that are wrong in this layout alone are no fault where the claim allows that.
    is_allowed = _is_excused_by_claim(trial, call)
    if isinstance(returned, str):
        if is_allowed:
            out.print(f"{title}\nIt fails, as the claim allows: {printable(returned)}")
            return True
        if trial.may_fail(call):
            out.print(f"{title}\nIt fails where no result is promised: {printable(returned)}")
            return True
        trial.excuse()
        out.print(f"{title}\nWRONG: {printable(returned)}")
        return False

    judged = _Judged(trial, Sample(call.inputs, returned.outputs), returned.unwritten)
    if judged.wrong.any() and (excuse := trial.excuse()):
        out.print(f"{title}\nNot judged: {printable(excuse)}")
        return True
    header = ["index", "input", "got", "expected", ""]
    terminal.show_table(out, Table(title, header, judged.rows()))
    faults = []
    if reach := where.reach(returned.spilled.max(axis=1)):
        faults.append(f"it writes {reach} of {'its results' if op.takes_rows else 'y'}")
    for example, is_wrong in trial.flags(judged.checker, judged.sample):
        if is_wrong:
            faults.append(f"{example.call} gives {flags_in_words(example)}")
    faults += trial.undefined(call.inputs[trial.is_promised(call.inputs)])
    for how, is_forbidden in trial.faults_of_handling(call):
        if is_forbidden:
            faults.append(how)
        else:
            out.print(f"Allowed: {printable(how)}.")
    for fault in faults:
        out.print(f"WRONG: {printable(fault)}.")
    results = plural(
        len(judged.wrong), "element" if op.element else op.noun if op.sizes else "result"
    )
    out.print(f"{np.count_nonzero(judged.wrong):,} of {results} wrong.")
    if judged.wrong.any() and is_allowed:
        out.print(f"The claim allows that under --layout {call.layout}.")
    return not ((judged.wrong.any() and not is_allowed) or faults)


def _is_excused_by_claim(trial: Trial, call: Calls) -> bool:
    if call.layout in (layouts.PLAIN, *layouts.AT_PAGES):
        return False
    return cause_in(call.layout).name in trial.spec.claim.allowed_causes


class _Judged:
    """The results of one call. Those of a block are taken element by element."""

    def __init__(self, trial: Trial, sample: Sample, unwritten: Mask) -> None:
        self._op, self._other = trial.op, trial.callee.against
        self._spec, both = trial.spec.by_element(
            trial.with_others(sample) if self._other else sample
        )
        self.sample, self._others = replace(both, others=None), both.others
        self._claimed = self._spec.is_claimed(both.inputs)
        self.checker = best_fitting(self._spec.checkers(), self.sample[self._claimed])
        self._breaks_claim = self.checker.judge(self.sample).wrong & self._claimed
        self._unwritten = np.asarray(unwritten.any(axis=1))
        if trial.op.element:
            self._unwritten = np.broadcast_to(
                unwritten, (len(sample), trial.op.inputs[-1].length)
            ).ravel()
        self.wrong = (self.checker.judge(both).wrong & self._claimed) | self._unwritten

    def rows(self) -> list[list[str]]:
        """List all results if they are few, or else the first wrong ones."""
        most = _SHOWN_OF_ROWS if self._op.takes_rows else _SHOWN
        shown = list(range(len(self.wrong)))
        if len(shown) > most:
            shown = (
                np.flatnonzero(self.wrong)[:most].tolist()
                or shown[: most if self._op.takes_rows else 0]
            )
        if not self._op.takes_rows:
            return [[str(index), *self._cells(index)] for index in shown]
        rows = []
        for (_, cells), run in groupby(
            enumerate(shown), lambda p: (p[1] - p[0], self._cells(p[1]))
        ):
            first, *rest = (index for _, index in run)
            rows.append([f"{first}..{rest[-1]}" if rest else str(first), *cells])
        return rows

    def _cells(self, index: int) -> list[str]:
        case = self.sample[[index]]
        example = self.checker.example(case.inputs, case.outputs)
        assert example.got
        got = example.got.text
        expected = example.expected.text if example.expected else "unspecified"
        remark = (
            "WRONG" if self._breaks_claim[index] else "ok" if self._claimed[index] else "unclaimed"
        )
        if self._other and self._others and example.expected and self._claimed[index]:
            remark = compared(remark, self.wrong[index], self._other.name)
            theirs = self.checker.example(case.inputs, self._others[[index]]).got
            expected = theirs.text if theirs else expected
        if self._unwritten[index]:
            got, remark = "not written", "WRONG"
        # What all the elements of a block share is not repeated on each line.
        call = example.call.rpartition(", ")[2] if self._op.element else example.call
        return [call, got, expected, remark]
