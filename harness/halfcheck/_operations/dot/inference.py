"""From the results of the edge cases to a model of the accumulator and of its faults."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Sample
from halfcheck._core.spec import Diagnosis, Subject
from halfcheck._operations.dot import hypotheses
from halfcheck._operations.dot.binding import NoResultError, results
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.checker import DotChecker
from halfcheck._operations.dot.fit import Fit
from halfcheck._operations.dot.model import Model
from halfcheck._operations.dot.native import differ
from halfcheck._operations.dot.probing import Run
from halfcheck._operations.dot.shape import Codes, Rows, codes_of, rows_of


def diagnosis_of(
    checker: DotChecker, cases: Cases, first: int, sample: Sample, subject: Subject | None
) -> Diagnosis:
    """The ids below `first` are of the first cases. A model is sought only with a subject."""
    shape, rows, got = cases.shape, rows_of(sample.inputs), codes_of(sample.outputs)
    diagnosis, model = Diagnosis(checker), None
    if subject and not subject.effort.has_reference:
        is_first = sample.ids < first
        with suppress(NoResultError):
            model = _model(diagnosis, cases, partial(results, subject, shape), rows, got, is_first)
    if model:
        own = hypotheses.of_model(shape, checker.promise, model)
    elif checker.judge(sample).wrong.any():
        own = hypotheses.of_results(shape, checker.promise, rows, got)
    else:
        own = iter(())
    diagnosis.checker = replace(checker, model=model, hypotheses=tuple(own))
    return diagnosis


def _model(
    diagnosis: Diagnosis, cases: Cases, run: Run, rows: Rows, got: Codes, is_first: Mask
) -> Model | None:
    first, first_got = rows[is_first], got[is_first]
    if len(first) <= cases.plain:
        return None
    again = run(np.ascontiguousarray(first[:0:-1]))[::-1]
    if changed := np.count_nonzero(differ(cases.shape, again, first_got[1:], True)):
        diagnosis.notes.append(
            f"{changed:,} of {len(again):,} results changed when their rows were run again in "
            "other places, so its order of summation varies."
        )
        return None
    fit = Fit(cases, run, first, first_got)
    fit.add(rows[~is_first], got[~is_first])
    if model := fit.model():
        diagnosis.fields["parameters"] = fit.parameters(model)
    return model
