"""The options of a comparison, validated once."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from weka_ca.errors import InputError
from weka_ca.evaluation.metric_choice import check_metric_name
from weka_ca.evaluation.resampling import ResamplingConfig
from weka_ca.learners.choices import CLASS_WEIGHTS, COMPARISON_SELECTION_METHODS, check_choice


@dataclass(frozen=True)
class ComparisonConfig:
    """Apart from ``resampling``, each field is the option of ``weka-ca compare`` with that name."""

    classifiers: tuple[str, ...] = ()
    """SPECs; empty for the default ones."""
    resampling: ResamplingConfig = field(default_factory=ResamplingConfig)
    select: str | None = None
    """None for the default method or, on resume, the stored one."""
    class_weight: str | None = None

    # The remaining fields cannot change a successful fold's predictions, so they may differ on resume.
    metric: str = "auto"
    positive_class: str | None = None
    jobs: int | None = None
    out: Path | None = None
    resume: bool = False
    experiment: str | None = None
    scheduler: str | None = None
    time_limit: float | None = None
    heap: str | None = None

    def __post_init__(self) -> None:
        check_choice("select", self.select, COMPARISON_SELECTION_METHODS)
        check_choice("class_weight", self.class_weight, CLASS_WEIGHTS)
        check_metric_name(self.metric)
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}")
        if self.time_limit is not None and not self.time_limit > 0:
            raise InputError(f"time_limit must be above 0 seconds, not {self.time_limit:g}")

    @property
    def thread_count(self) -> int:
        return self.jobs or os.process_cpu_count() or 1
