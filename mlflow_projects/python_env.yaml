# MLflow caches its environment by this file alone, so dependencies listed here would go stale.
# It only provides uv, which then keeps the project's own environment in step with pyproject.toml.
dependencies:
  - uv
