"""The head types by name, and the stored tag that identifies one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.heads.base import Head
from weka_ca.deepca.heads.heatboost import HeatBoostHead
from weka_ca.deepca.heads.logistic import LogisticHead
from weka_ca.deepca.heads.network import NetworkHead
from weka_ca.deepca.heads.ridge import RidgeHead
from weka_ca.deepca.heads.score import ScoreHead
from weka_ca.deepca.hyperparameters import HEAD_NAMES
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

HEAD_TYPES: dict[str, type[Head[Any]]] = {
    LogisticHead.name: LogisticHead,
    NetworkHead.name: NetworkHead,
    ScoreHead.name: ScoreHead,
    HeatBoostHead.name: HeatBoostHead,
    RidgeHead.name: RidgeHead,
}

_TYPE_KEY = "head.kind"


def export_head(head: Head[Any]) -> dict[str, Array]:
    """Return the state of a head together with its type."""
    return {_TYPE_KEY: np.array([HEAD_NAMES.index(head.name)], np.int64)} | head.export_state()


def restore_head(state: Mapping[str, Array], automaton: ImageAutomaton, n_classes: int) -> Head[Any]:
    """Invert ``export_head``."""
    (type_index,) = validate_array(state, _TYPE_KEY, np.int64, (1,), 0, len(HEAD_NAMES) - 1)
    return HEAD_TYPES[HEAD_NAMES[type_index]].from_state(state, automaton, n_classes)
