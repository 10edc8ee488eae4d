"""Access to the published values and to the SPECs that they correspond to."""

from weka_ca.workflows.study.definition import Study


def get_published_rows(study: Study, table_key: str) -> list[list[str]]:
    return study.published.tables[table_key].cells


def parse_published_mean(cell: str) -> float:
    """Parse a cell with an optional standard deviation.

    >>> parse_published_mean("95.00 ± 3.07")
    95.0
    """
    return float(cell.split()[0])


def format_citation_note(study: Study) -> str:
    return f"The paper's columns are as printed in {study.published.citation}."


def get_option_value(spec: str, option_name: str) -> str:
    """Return the value of an option that ``spec`` contains.

    >>> get_option_value("SCA -cells 100 -threshold 20", "threshold")
    '20'
    """
    tokens = spec.split()
    return tokens[tokens.index(f"-{option_name}") + 1]
