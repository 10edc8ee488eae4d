"""Selecting the ridge head's settings, and how far it trusts colour, by cross-validation over the groups."""

import numpy as np

from weka_ca.deepca.heads.ridge_problem import RidgeProblem, RidgeSettings
from weka_ca.deepca.heads.ridge_validation import Mixture, Validator
from weka_ca.deepca.texture.blocks import FeatureKind

# For each setting in turn, the search follows each sequence of values for as long as the log-loss falls.
SEARCH_PATHS: dict[str, list[tuple[float, ...]]] = {
    "centre_weight": [(1.0, 4.0)],
    "stain_weight": [(0.0,), (4.0,)],
    "zoom_invariance": [(0.3, 0.03)],
    "penalty": [(0.015,), (0.4, 2.0)],
}
# The gains in log-loss that justify a change, in standard errors. With a few dozen groups, smaller gains are
# mostly noise, and following them lowers the accuracy on new groups.
MIN_GAIN = 2.0
MIN_DISCRIMINANT_GAIN = 1.0
# Near a log-loss of 0, a negligible gain can be significant. A setting must also gain this much.
SETTING_MARGIN = 0.005
# Structure survives a change of stain, so absolute colour must lower the log-loss by this much more.
STRUCTURE_MARGIN = 0.02
# Colour alone is an option if its log-loss is below this fraction of the chance level, or below structure's.
MAX_COLOUR_LOSS_FRACTION = 0.87
# Fractions of the chance-level log-loss: at which grey structure suffices, and which colour must then gain.
SUFFICIENT_LOSS_FRACTION = 0.2
CLEAR_GAIN_FRACTION = 0.08
# With a smaller penalty, float32 rounding makes the equations of duplicate images indefinite.
MIN_PENALTY = 0.002


def select_mixtures(
    problem: RidgeProblem, penalty: float | None, rng: np.random.Generator
) -> tuple[Mixture, Mixture]:
    """Return the best mixture, and one that ignores colour. A ``penalty`` of None is selected too."""
    validator = Validator(problem, rng)
    fixed = {} if penalty is None else {"penalty": max(penalty, MIN_PENALTY)}
    if not problem.has_variance(FeatureKind.STAIN):
        fixed["stain_weight"] = 0.0
    settings = RidgeSettings(**fixed)
    for name in SEARCH_PATHS:
        if name not in fixed:
            settings = _search_setting(validator, settings, name)
    grey_settings = settings._replace(stain_weight=0.0)
    grey = validator.calibrate_models(grey_settings)
    grey_mixture = Mixture(grey_settings, grey.scales[0], 0.0, grey.biases)
    mixture = _select_models(validator, settings)
    # If the grey image suffices, colour must have a clear benefit, because it may be confounded.
    grey_loss, selected_loss = grey.losses.sum(), validator.calibrate_mixture(mixture).losses.sum()
    chance_loss = validator.compute_chance_loss()
    is_grey_sufficient = grey_loss <= SUFFICIENT_LOSS_FRACTION * chance_loss
    if is_grey_sufficient and grey_loss - selected_loss <= CLEAR_GAIN_FRACTION * chance_loss:
        mixture = grey_mixture
    return _select_discriminant(validator, mixture), _select_discriminant(validator, grey_mixture)


def _search_setting(validator: Validator, start: RidgeSettings, name: str) -> RidgeSettings:
    settings, best = start, validator.calibrate_models(start)
    for values in SEARCH_PATHS[name]:
        for value in values:
            candidate = validator.calibrate_models(start._replace(**{name: value}))
            if not validator.is_better(candidate, best, MIN_GAIN, -SETTING_MARGIN):
                break
            settings, best = start._replace(**{name: value}), candidate
        if settings != start:
            break
    return settings


def _select_models(validator: Validator, settings: RidgeSettings) -> Mixture:
    """Select the structure model, the colour model or both."""
    structure = validator.calibrate_models(settings)
    colour = validator.calibrate_models(None, uses_colour=True)
    both = validator.calibrate_models(settings, uses_colour=True)
    max_colour_loss = max(
        MAX_COLOUR_LOSS_FRACTION * validator.compute_chance_loss(),
        structure.losses.sum() - STRUCTURE_MARGIN,
    )
    is_colour_useful = colour.losses.sum() < max_colour_loss
    prefers_colour = is_colour_useful and not validator.is_better(
        structure, colour, MIN_GAIN, STRUCTURE_MARGIN
    )
    margin = 0 if prefers_colour else -STRUCTURE_MARGIN
    if validator.is_better(both, colour if prefers_colour else structure, MIN_GAIN, margin):
        return Mixture(settings, both.scales[0], both.scales[1], both.biases)
    if prefers_colour:
        return Mixture(settings, 0.0, colour.scales[0], colour.biases)
    return Mixture(settings, structure.scales[0], 0.0, structure.biases)


def _select_discriminant(validator: Validator, mixture: Mixture) -> Mixture:
    if (result := validator.calibrate_discriminant(mixture)) is None:
        return mixture
    candidate, calibration = result
    incumbent = validator.calibrate_mixture(mixture)
    return (
        candidate
        if validator.is_better(calibration, incumbent, MIN_DISCRIMINANT_GAIN, -SETTING_MARGIN)
        else mixture
    )
