"""The data sets bundled with scikit-learn. Its files are read directly, because importing it is slow."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa

from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable

_NUCLEUS_MEASUREMENTS = (
    "radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity", "concave points",
    "symmetry", "fractal dimension",
)  # fmt: skip
_WINE_FEATURES = (
    "alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols", "flavanoids",
    "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue", "od280/od315_of_diluted_wines",
    "proline",
)  # fmt: skip
_DATASETS = {
    "iris": (
        "iris.csv",
        [f"{part} {dimension} (cm)" for part in ("sepal", "petal") for dimension in ("length", "width")],
    ),
    "wine": ("wine_data.csv", list(_WINE_FEATURES)),
    "breast_cancer": (
        "breast_cancer.csv",
        [
            template.format(name)
            for template in ("mean {}", "{} error", "worst {}")
            for name in _NUCLEUS_MEASUREMENTS
        ],
    ),
}
BUILT_IN_DATASETS = tuple(_DATASETS)


def read_built_in_dataset(name: str, options: ReadOptions) -> RawTable:
    file_name, feature_names = _DATASETS[name]
    package = find_spec("sklearn")
    assert package is not None and package.origin is not None
    path = Path(package.origin).parent / "datasets" / "data" / file_name
    header, *lines = path.read_text("ascii").splitlines()
    classes = header.split(",")[2:]  # The first two fields are the row count and the feature count.
    *features, labels = np.loadtxt(lines, delimiter=",", unpack=True)
    columns = dict(zip(feature_names, map(pa.array, features), strict=True))
    columns["class"] = pa.DictionaryArray.from_arrays(labels.astype(np.int32), classes)
    return RawTable(name, columns, options, np.arange(len(lines)) + 1)
