"""HeatBoost: histogram gradient boosting whose base learner is a lattice with a diffused histogram.

Start with ``booster``, which holds one boosting iteration and lists the kinds of lattice.

- Interface: ``estimators``. It chooses the ``loss`` and calls ``ensemble``.
- Preparation: ``preparation`` builds a ``training_set``. It calls ``row_order``, ``design_effect``,
  ``numeric_features``, ``nominal_features``, ``target_encoding``, ``table_binning`` and ``screening``.
- Constructed attributes: ``construction`` tests candidates on a pilot's ``residuals``, with ``cross_search``
  and ``arithmetic_search``.
- One iteration: ``booster``, which calls ``loss``, ``sampling``, ``splitting``, ``lattice``,
  ``univariate``, ``histogram`` and ``monotonic``. ``stages`` divides it into tasks over a ``workspace``.
- One fit: ``ensemble`` fits each ``component`` that ``presets`` lists, and ``stacking`` weights them.
- Components: ``bagging``, with ``hyperparameters`` and ``early_stopping``; ``additive_model``; and
  ``network_component``, with ``network_inputs`` and ``network``.
- The fitted model: ``predictor``, which applies ``constructed_attributes``, ``binning``, ``derived_features``
  and ``lattice_sums``; ``inspection`` and ``state``.
- Explanations: ``explainer``, which lists its modules, and the ``background`` that a fit stores for it.
- Infrastructure: ``jit``, ``intrinsics``, ``simd``, ``rng``, ``threads``, ``task_queue`` and ``scheduler``.

An *attribute* is a column of the input table, and a *constructed attribute* a function of several. A
*feature* is a row of the binned matrix: a *base feature* is computed from one attribute of either kind, and a
*derived feature* from several base features. A *label* is a discretized target, which for a classifier is the
index of its class.
"""
