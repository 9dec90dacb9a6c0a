"""junit.xml keeps to junit-10.xsd, the schema that pytest holds its own reports to."""

from xml.etree import ElementTree

import pytest

from halfcheck._core.report import BaselineChange, BaselineOutcome, Report, Result
from halfcheck._report import junit

COUNTS = {"tests", "failures", "errors"}
OUTPUT = {"system-out", "system-err"}
OUTCOMES = {"failure", "error", "skipped"}
# The part of the schema that is of use here: required attributes, optional ones, children.
SCHEMA = {
    "testsuites": (set(), {"name", "time", *COUNTS}, {"testsuite"}),
    "testsuite": ({"name", *COUNTS}, {"skipped", "time"}, {"testcase", "properties", *OUTPUT}),
    "testcase": ({"name"}, {"classname", "time"}, OUTCOMES | OUTPUT),
    "properties": (set(), set(), {"property"}),
    "property": ({"name", "value"}, set(), set()),
    **dict.fromkeys(OUTCOMES, (set(), {"type", "message"}, set())),
    **dict.fromkeys(OUTPUT, (set(), set(), set())),
}


def one(status, exit_code, baseline=None, **fields):
    result = Result(backend="b", op="f16_add", status=status, **fields)
    return Report(results=[result], exit_code=exit_code, baseline=baseline)


FIXED = BaselineChange(backend="b", op="f16_add", change="fixed", text="fixed")
REPORTS = {
    "passing": (one("pass", 0), "system-out"),
    "failing": (one("fail", 1, wrong=1, checked=2), "failure"),
    "known": (
        one("fail", 0, BaselineOutcome(name="base", known=[("b", "f16_add")]), wrong=1, checked=2),
        "skipped",
    ),
    "changed": (one("pass", 1, BaselineOutcome(name="base", changes=[FIXED])), "failure"),
    "skipped": (one("skipped", 0, reason="no GPU"), "skipped"),
    "error": (one("error", 2, reason="build error"), "error"),
    "no verdict": (one("skipped", 2), "error"),
    "no results": (Report(verdict="No verdict: nothing was checked."), "error"),
    "an empty shard": (Report(exit_code=0), "testsuites"),
}


@pytest.mark.parametrize("name", REPORTS)
def test_elements_and_attributes_are_the_schemas(name):
    report, shown = REPORTS[name]
    root = ElementTree.fromstring(junit.render(report))
    assert root.tag == "testsuites" and list(root.iter(shown))
    for node in root.iter():
        required, optional, children = SCHEMA[node.tag]
        assert required <= set(node.attrib) <= required | optional, node.tag
        assert {child.tag for child in node} <= children
