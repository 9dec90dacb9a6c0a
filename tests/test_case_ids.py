"""Baselines hold the ids of their cases, so those ids and cases stay the same in every release.

data/version-1/case-ids.json was written by 0.2.0. Never write it again.
"""

import json
from hashlib import sha256

import pytest
from helpers import DATA

from halfcheck._core.claims import Claim
from halfcheck._core.inputs import Effort
from halfcheck._operations.catalog import as_claimed, find
from halfcheck._oracle.rulebook import rulebook
from halfcheck._vectors.header import claim_of

STORED = DATA / "version-1" / "case-ids.json"


def described(name, stated):
    """A digest of the edge cases, and the id of each depth's cases for fast and for slow code."""
    claim = claim_of(stated, name) if stated else Claim()
    op = as_claimed(find(name), claim)
    spec = rulebook(op.element or op, claim)
    ids = {
        f"{depth}, {speed}": spec.cases_id(Effort(depth, is_slow=speed == "slow")).partition("+")[0]
        for depth in ("quick", "standard", "full")
        for speed in ("fast", "slow")
    }
    digest = sha256(spec.listed(0).cases.astype("<u8").tobytes()).hexdigest()[:16]
    return {"op": name, "claim": stated, "hard set": digest, "ids": ids}


@pytest.mark.parametrize("row", json.loads(STORED.read_text()), ids=lambda row: row["op"])
def test_the_cases_and_their_ids_are_as_released(row):
    assert described(row["op"], row["claim"]) == row
