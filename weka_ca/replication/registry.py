"""The analysis of each built-in study, by the value of its ``analysis`` key."""

from weka_ca.replication import (
    deepca_breakhis,
    deepca_sensitivity,
    sca_big,
    sca_figures,
    sca_synthetic,
    sca_threshold,
    sca_uci,
)
from weka_ca.workflows.study.findings import StudyAnalysis

ANALYSES: dict[str, StudyAnalysis] = {
    "sca-uci": sca_uci.build_sections,
    "sca-synthetic": sca_synthetic.build_sections,
    "sca-threshold": sca_threshold.build_sections,
    "sca-big": sca_big.build_sections,
    "sca-figures": sca_figures.build_sections,
    "deepca-breakhis": deepca_breakhis.build_sections,
    "deepca-sensitivity": deepca_sensitivity.build_sections,
}
