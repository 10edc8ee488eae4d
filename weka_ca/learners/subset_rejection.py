"""Why ``--select auto`` gives the classifiers all attributes and not CFS's subset."""

from enum import StrEnum


class SubsetRejection(StrEnum):
    """Journals and MLflow artifacts store the values."""

    LOSES_SIGNAL = "loses_signal"
    INCONCLUSIVE = "inconclusive"
    OVER_BUDGET = "over_budget"

    @property
    def reason(self) -> str:
        """A clause that can follow "because"."""
        return _REASONS[self]


_REASONS = {
    SubsetRejection.LOSES_SIGNAL: "validation on the training rows showed that the subset loses signal",
    SubsetRejection.INCONCLUSIVE: "validation could not show that the subset predicts the class",
    SubsetRejection.OVER_BUDGET: "CFS would exceed its work budget (--select cfs runs it without one)",
}
