"""The presets, the constraints on the estimators' parameters, and how those parameters override a preset."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from weka_ca.deepca.layers import MAX_RULE
from weka_ca.errors import InputError
from weka_ca.estimators.parameters import Constraint, require_choice, require_integer, require_real

MAX_LAYERS = 10
MAX_PATCHES = 10_000
MAX_HIDDEN_LAYERS = 10
MAX_HIDDEN_UNITS = 2048
# Saved models store a head as its index in this tuple, so only append to it.
HEAD_NAMES = ("logistic", "network", "score", "heatboost", "ridge")


@dataclass(frozen=True)
class Hyperparameters:
    """The resolved configuration of one fit. The defaults are the ``default`` preset."""

    image_size: tuple[int, int] = (350, 230)
    """Width and height."""
    automaton: str = "texture"
    """``texture``, ``pyramid`` or ``patches``."""
    patches: int | None = None
    """Patches per image, or None if the automaton runs on the whole image."""
    as_published: bool = False
    """Use the paper's layer arithmetic and rule criterion, without class balancing or standardization."""
    contrast: bool = False
    white_level: float | None = None
    """The sample value of white in high-depth images, or None to estimate the range."""
    layers: int = 4
    learns_states: bool = True
    fixed_rule: int | None = None
    """The rule of every layer, or None to learn the rules."""
    head: str | None = "ridge"
    """None for the transformer."""
    penalty: float | None = None
    """The L2 penalty of the ridge or logistic head, or None to select it by grouped cross-validation."""
    hidden: tuple[int, ...] = (64,)
    optimiser: str = "adam"
    epochs: int = 10
    batch_size: int = 32
    learning_rate: float = 1e-3


PRESETS = {
    "default": Hyperparameters(),
    "pyramid": Hyperparameters(automaton="pyramid", layers=5, head="logistic"),
    "paper": Hyperparameters(
        automaton="patches",
        layers=5,
        image_size=(350, 320),
        patches=100,
        as_published=True,
        contrast=True,
        head="network",
        hidden=(64, 64, 32),
        optimiser="sgdm",
        epochs=30,
        batch_size=1,
        learning_rate=1e-6,
    ),
    "reconstruction": Hyperparameters(
        automaton="patches",
        layers=5,
        patches=10,
        head="network",
        hidden=(64, 64, 32),
        epochs=8,
        batch_size=128,
        learning_rate=3e-4,
    ),
}


def _split_hidden_sizes(hidden: Any) -> list[str]:
    """Split ``"64,64,32"``, an integer or a sequence into one token for each hidden layer."""
    return re.split(r"[\s,]+", str(hidden).strip("()[], "))


def _is_valid_hidden(hidden: Any) -> bool:
    tokens = _split_hidden_sizes(hidden)
    return str(hidden) == "auto" or (
        len(tokens) <= MAX_HIDDEN_LAYERS
        and all(token.isdecimal() and 1 <= int(token) <= MAX_HIDDEN_UNITS for token in tokens)
    )


def _is_valid_rules(rules: Any) -> bool:
    text = str(rules)
    return text in ("learned", "fixed", "none") or (text.isdecimal() and int(text) <= MAX_RULE)


AUTOMATON_CONSTRAINTS = {
    "preset": require_choice(*PRESETS),
    "layers": require_integer(0, MAX_LAYERS),
    "rules": Constraint(_is_valid_rules, f"learned, fixed, none or a rule number from 0 to {MAX_RULE}"),
    "patches": require_integer(0, MAX_PATCHES),
    "contrast": require_choice("auto", "on", "off"),
    "white_level": require_real(0, 1e30),
}
HEAD_CONSTRAINTS = {
    "head": require_choice("auto", *HEAD_NAMES),
    "hidden": Constraint(
        _is_valid_hidden,
        f"auto or up to {MAX_HIDDEN_LAYERS} layer sizes from 1 to {MAX_HIDDEN_UNITS:,}, such as 64,64,32",
    ),
    "optimiser": require_choice("auto", "sgdm", "adam"),
    "epochs": require_integer(0, 100_000),
    "batch_size": require_integer(0, 4096),
    "learning_rate": require_real(0, 10),
    "penalty": require_real(0, 1e6),
    "class_weight": Constraint(lambda value: value is None or str(value) == "balanced", "None or balanced"),
}

# The parameters for which 0 selects the preset's value, each with the type of its field.
_NUMERIC_TYPES = {
    "layers": int,
    "patches": int,
    "epochs": int,
    "batch_size": int,
    "learning_rate": float,
    "penalty": float,
    "white_level": float,
}
# The parameters for which "auto" selects the preset's value, each with its parser.
_TEXT_PARSERS: dict[str, Callable[[str], Any]] = {
    "contrast": lambda text: text == "on",
    "head": str,
    "optimiser": str,
    "hidden": lambda text: tuple(map(int, _split_hidden_sizes(text))),
}


def resolve_hyperparameters(parameters: Mapping[str, Any]) -> Hyperparameters:
    """Override the preset with each parameter that is not 0 or ``"auto"``. ``parameters`` must be valid."""
    preset_name, rules = parameters["preset"], str(parameters["rules"])
    if preset_name == "default" and rules not in ("learned", "fixed"):
        preset_name = "pyramid"  # The default automaton has no numbered rules.
    preset = PRESETS[preset_name]
    for name, value in (("rules", "fixed"), ("head", "ridge")):
        if preset_name != "default" and parameters.get(name) == value:
            raise InputError(
                f"{name}={value} needs the default preset with learned or fixed rules, "
                f"not preset={parameters['preset']} with rules={rules}"
            )
    overrides: dict[str, Any] = {} if "head" in parameters else {"head": None}
    for name, numeric_type in _NUMERIC_TYPES.items():
        if number := numeric_type(parameters.get(name, 0)):
            overrides[name] = number
    for name, parse in _TEXT_PARSERS.items():
        if (text := str(parameters.get(name, "auto"))) != "auto":
            overrides[name] = parse(text)
    if preset.patches is None:
        overrides.pop("patches", None)
    if rules == "none":
        overrides["layers"] = 0
    elif rules == "fixed":
        overrides["learns_states"] = False
    elif rules != "learned":
        overrides["fixed_rule"] = int(rules)
    return replace(preset, **overrides)
