"""Store small models with their outputs, which every later version must reproduce.

Run ``python -m tests.persistence.generate_fixtures`` once per release. It adds the fixtures that
``fixtures/VERSION`` lacks and never overwrites one. It uses only the public interface, so it also runs
against an earlier release.
"""

from pathlib import Path

import weka_ca
from tests.persistence.estimator_fixtures import generate_estimator_fixtures
from tests.persistence.train_fixtures import generate_train_fixtures

if __name__ == "__main__":
    directory = Path(__file__).with_name("fixtures") / weka_ca.__version__
    directory.mkdir(parents=True, exist_ok=True)
    generate_estimator_fixtures(directory)
    generate_train_fixtures(directory)
