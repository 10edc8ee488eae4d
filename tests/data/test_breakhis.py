import pytest

from tests.synthetic_images import save_image
from weka_ca.data.breakhis import parse_file_name, read_fold_lists
from weka_ca.data.images import read_image_folder
from weka_ca.errors import InputError

STEMS = ["SOB_B_TA-14-5AB-40-001", "SOB_B_TA-14-5CD-40-001", "SOB_M_LC-14-6-40-001"]


@pytest.fixture
def task(tmp_path):
    for stem in STEMS:
        save_image(tmp_path / "images" / f"{stem}.jpg")
    return read_image_folder(tmp_path / "images")


def test_parse_file_name_extracts_fields():
    name = parse_file_name("copy of sob_m_mc-14-13418de-200-012 (1).tif")
    assert name == (
        "SOB_M_MC-14-13418DE-200-012",
        "malignant",
        "mucinous_carcinoma",
        "13418DE",
        "13418",
        "200X",
    )
    assert parse_file_name("SOB_M_XX-14-1-200-012.png") is None


def test_fold_lists_index_only_images_in_the_task(tmp_path, task):
    first_list = f"{STEMS[2]}.png|40|1|train\n{STEMS[0]}.png|40|1|test\nSOB_B_A-14-9-40-001.png|40|1|test\n"
    second_list = "".join(
        f"{stem}.png|40|2|{subset}\r\n"
        for stem, subset in zip(STEMS, ["train", "train", "test"], strict=True)
    )
    (tmp_path / "dsfold1.txt").write_text(first_list)
    (tmp_path / "dsfold2.txt").write_text(second_list + "\r\n", encoding="utf-8-sig")
    (tmp_path / "README.txt").write_text("The lists")
    splits = [[subset.tolist() for subset in split] for split in read_fold_lists(tmp_path, task)]
    assert splits == [[[2], [0]], [[0, 1], [2]]]
    assert len(read_fold_lists([tmp_path / "dsfold2.txt"], task)) == 1


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (f"{STEMS[0]}.png\n", "line 1: expected"),
        (f"{STEMS[0]}.png|40|1|train\n", "assigns no image of images to 'test'"),
        (f"{STEMS[0]}.png|40|1|train\n{STEMS[0]}.png|40|2|test\n", "line 2.*both train and test"),
    ],
)
def test_rejects_invalid_fold_list(tmp_path, task, text, expected_message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(InputError, match=expected_message):
        read_fold_lists(tmp_path / "list.txt", task)
