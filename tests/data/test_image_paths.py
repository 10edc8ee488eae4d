import pandas as pd
import pytest

from tests.data.image_samples import save_images
from tests.data.samples import save_table
from weka_ca.data.image_paths import load_image_paths
from weka_ca.data.options import DEFAULT_OPTIONS
from weka_ca.errors import InputError


def test_directory_yields_all_images_and_file_yields_itself(tmp_path):
    save_images(tmp_path, "b/2.png", "1.PNG")
    assert load_image_paths(tmp_path, DEFAULT_OPTIONS) == ([tmp_path / "1.PNG", tmp_path / "b/2.png"], [])
    assert load_image_paths(tmp_path / "1.PNG", DEFAULT_OPTIONS) == ([tmp_path / "1.PNG"], [])


def test_table_yields_one_path_per_row_relative_to_its_directory(tmp_path):
    frame = pd.DataFrame({"age": [1, 2, 3], "file": ["b\\2.png", "1.png ", "b\\2.png"]})
    frame.to_parquet(tmp_path / "images.parquet")
    paths, _ = load_image_paths(tmp_path / "images.parquet", DEFAULT_OPTIONS)
    assert paths == [tmp_path / "b/2.png", tmp_path / "1.png", tmp_path / "b/2.png"]


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        (["age,file", "1,1.png", "2,"], "line 3: the image column 'file' has a missing value"),
        (["age,town", "1,Oslo"], "no column contains image paths"),
    ],
)
def test_rejects_table_without_a_path_in_every_row(tmp_path, lines, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_image_paths(save_table(tmp_path, lines), DEFAULT_OPTIONS)


def test_rejects_directory_without_images(tmp_path):
    with pytest.raises(InputError, match="the directory contains none"):
        load_image_paths(tmp_path, DEFAULT_OPTIONS)
