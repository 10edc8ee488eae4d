"""A paper's claim with its verdict, and the report's table of claims."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from weka_ca.report import Table
from weka_ca.workflows.study.results import StudyResults


class Verdict(StrEnum):
    HELD = "Held"
    DID_NOT_HOLD = "Did not hold"
    CANNOT_TELL = "Cannot tell"


class Claim(NamedTuple):
    statement: str
    """The paper's claim, with the criterion that makes it testable."""
    evidence: str
    """The measured values to which the criterion was applied."""
    holds: bool | np.bool | None
    """Whether they meet the criterion, or None if the data is insufficient."""


def decide_verdict(claim: Claim, results: StudyResults) -> Verdict:
    """A quick run is only a smoke test, and a failed classifier has no scores, so neither decides a claim."""
    if claim.holds is None or results.study.is_quick or results.has_failures:
        return Verdict.CANNOT_TELL
    return Verdict.HELD if claim.holds else Verdict.DID_NOT_HOLD


def build_claims_table(claims: Sequence[Claim], results: StudyResults) -> Table:
    rows = [[claim.statement, claim.evidence, decide_verdict(claim, results).value] for claim in claims]
    note = "Some folds failed, so no claim is decided." if results.has_failures else ""
    return Table("The paper's claims", ["Claim", "Measured", "Verdict"], rows, note)
