"""What a column's name suggests. Names decide only what the values cannot."""

import re

_ID = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|identifier)([\W_](?i:n[or]|num|number))?$|[a-z](Id|ID)$|^(?i:id)[\W_]"
)
_SUFFIX = r"[\W_]*(code)?[\W_]*(id|identifier|no|nr|nbr|num|number)?\.?"
_SUBJECT = re.compile(
    rf"(case|sample|subject|patient|participant|customer|user|account){_SUFFIX}|id|uuid|guid", re.IGNORECASE
)
_ROW = re.compile(rf"(row|record|instance|serial){_SUFFIX}|index|unnamed: [\d.]+|#", re.IGNORECASE)
# These also match measurements, such as NO or a Reynolds number, so the values are checked too.
SERIAL_NUMBER_NAME = re.compile(
    r"(^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:n[or°º]|№|num|number|nummer|code|key|seq|obs)\.?$"
)
COUNTABLE_QUANTITY_NAME = re.compile(
    r"(^|[\W_])(?i:year|age|month|week|day|hour|time|dose)s?($|[\W_])|^[xyz]\d*$"
)
_FEATURE = re.compile(
    r"(^|[\W_]|(?<=[a-z])(?=[A-Z]))"
    r"(?i:price|cost|amount|income|salary|rank|score|count|year|age|dose"
    r"|(sub)?type|category|status|source|disposition|diagnosis|product"
    r"|city|town|region|state|country|zip|post(al)?)"
    r"(?i:[\W_]*(code|id|name))?$"
)


def is_subject_name(name: str) -> bool:
    return bool(_SUBJECT.fullmatch(name))


def is_row_name(name: str) -> bool:
    return bool(_ROW.fullmatch(name))


def is_identifier_name(name: str) -> bool:
    return bool(_ID.search(name)) or is_subject_name(name) or is_row_name(name)


def is_feature_name(name: str) -> bool:
    """Whether ``name`` ends in a common quantity or category, which can have an identifier's structure.

    >>> [is_feature_name(name) for name in ("admission_source_id", "ZipCode", "city_patient")]
    [True, True, False]
    """
    return bool(_FEATURE.search(name))
