import pytest

from tests.data.image_samples import SLIDE_PATHS, save_distinct_images
from tests.synthetic_images import save_image
from weka_ca.cli.main import main
from weka_ca.data.images import read_image_folder
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_task


@pytest.mark.parametrize("output_name", ["pics/images.arff", "elsewhere.arff"])
@pytest.mark.parametrize(
    "names", [("1.png", "2 %.png"), ("SOB_B_A-14-1-40-001.png", "SOB_B_A-14-2-40-001.png")]
)
def test_image_arff_round_trips_paths_labels_and_groups(tmp_path, output_name, names):
    save_image(tmp_path / "pics" / "it's {a}, b" / names[0])
    save_image(tmp_path / "pics" / "größe" / names[1])
    assert main(["image-arff", str(tmp_path / "pics"), "--out", str(tmp_path / output_name)]) == 0
    actual, expected = (
        load_task(str(tmp_path / output_name), ReadOptions()),
        read_image_folder(tmp_path / "pics"),
    )
    assert (actual.images, actual.classes) == (expected.images, expected.classes)
    assert actual.labels.tolist() == expected.labels.tolist()
    assert repr(actual.groups) == repr(expected.groups)
    assert (str(tmp_path) in (tmp_path / output_name).read_text("utf-8")) == (output_name == "elsewhere.arff")


def test_image_arff_has_the_groups_of_a_pattern(tmp_path):
    save_distinct_images(tmp_path, SLIDE_PATHS)
    assert main(["image-arff", str(tmp_path), "--group-pattern", r"slide (\d)"]) == 0
    assert load_task(tmp_path / "images.arff").groups.tolist() == list("112233" * 2)


def test_existing_file_is_overwritten_only_with_force(tmp_path, capsys):
    save_image(tmp_path / "a" / "1.png")
    save_image(tmp_path / "b" / "2.png")
    (tmp_path / "images.arff").write_text("existing")
    assert main(["image-arff", str(tmp_path)]) == 2
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "images.arff").read_text() == "existing"
    assert main(["image-arff", str(tmp_path), "--force"]) == 0
    assert (tmp_path / "images.arff").read_text().endswith("@data\n'a/1.png','a'\n'b/2.png','b'\n")
