"""Small files that expand beyond the limits. The limit is lowered, so that the files are quick to write."""

import gzip
import re
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.data.readers.workbooks import edit_part, save_sheet
from tests.data.samples import FRAME, HEADER, ROWS, assert_is_survey, get_load_error, load_source, save_table
from weka_ca.data import limits

LONG_TEXT = "x" * 100_000
ROW_COUNT = 200


@pytest.fixture(autouse=True)
def lower_byte_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**7)


def save_parquet(directory, cells, **options):
    table = pa.table({"large": cells, "x": np.arange(len(cells)) % 3, "y": np.arange(len(cells)) % 2})
    pq.write_table(table, directory / "large.parquet", compression="zstd", **options)
    return directory / "large.parquet"


PARQUET_CASES = {
    "dictionary": lambda: ([LONG_TEXT] * ROW_COUNT, {}),
    "row groups": lambda: ([LONG_TEXT] * ROW_COUNT, {"row_group_size": 50}),
    "plain": lambda: ([LONG_TEXT] * ROW_COUNT, {"use_dictionary": False}),
    "prefix": lambda: (
        [LONG_TEXT] * ROW_COUNT,
        {
            "use_dictionary": False,
            "column_encoding": {"large": "DELTA_BYTE_ARRAY"},
            "data_page_version": "2.0",
        },
    ),
    "fixed length": lambda: (pa.array([LONG_TEXT.encode()] * ROW_COUNT, pa.binary(len(LONG_TEXT))), {}),
    "list of numbers": lambda: (list(np.zeros((4, 100_000))), {}),
    "list of strings": lambda: ([[LONG_TEXT] * 50] * 4, {}),
    "struct": lambda: ([{"number": 1, "text": LONG_TEXT}] * ROW_COUNT, {}),
    "map": lambda: (pa.array([[("k", LONG_TEXT)]] * ROW_COUNT, pa.map_(pa.string(), pa.string())), {}),
}


@pytest.mark.parametrize("case", PARQUET_CASES)
def test_parquet_column_is_rejected_unless_ignored(tmp_path, monkeypatch, case):
    cells, options = PARQUET_CASES[case]()
    path = save_parquet(tmp_path, cells, **options)
    assert len(load_source(path, ignore="large")) == len(cells)
    monkeypatch.delattr(pq.ParquetFile, "read")
    assert re.search("decoded size exceeds the limit.*--ignore large", get_load_error(path))


def test_parquet_footer_that_understates_the_size_is_not_trusted(tmp_path):
    def encode_size(size):
        return bytes((2 * size >> shift) & 0x7F | (0x80 if shift < 21 else 0) for shift in (0, 7, 14, 21))

    path = save_parquet(tmp_path, [LONG_TEXT] * ROW_COUNT, use_dictionary=False)
    size = pq.read_metadata(path).row_group(0).column(0).total_uncompressed_size
    path.write_bytes(path.read_bytes().replace(encode_size(size), encode_size(100)))
    assert pq.read_metadata(path).row_group(0).column(0).total_uncompressed_size == 100
    assert "decoded size exceeds" in get_load_error(path)


def test_parquet_of_many_constant_cells_is_rejected(tmp_path):
    pq.write_table(
        pa.table({name: np.zeros(200_000, np.int8) for name in "abcdefgh"}), tmp_path / "s.parquet"
    )
    assert "decoded size exceeds" in get_load_error(tmp_path / "s.parquet")


def test_parquet_with_one_long_string_or_long_categories_is_read(tmp_path):
    assert len(load_source(save_parquet(tmp_path, [LONG_TEXT, *["a"] * 999]))) == 1000
    assert len(load_source(save_parquet(tmp_path, pa.array([LONG_TEXT] * 200).dictionary_encode()))) == 200


def test_ignored_parquet_columns_keep_the_column_order(tmp_path):
    FRAME.assign(a=1, b="x")[["a", *HEADER[:2], "b", *HEADER[2:]]].to_parquet(tmp_path / "s.parquet")
    assert_is_survey(load_source(tmp_path / "s.parquet", ignore=["b", "a"]))


def test_gzip_is_rejected_without_keeping_its_content(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**28)
    path = save_table(tmp_path, gzip.compress(b"1,a\n" * 2**20) * 80, "large.csv.gz")
    tracemalloc.start()
    try:
        assert "uncompressed size exceeds" in get_load_error(path)
        assert tracemalloc.get_traced_memory()[1] < limits.MAX_BYTES // 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("line_index", [0, 150])
def test_long_line_is_rejected(tmp_path, monkeypatch, line_index):
    monkeypatch.setattr(limits, "MAX_LINE_LENGTH", 1_000)
    path = save_table(tmp_path, [*["1,a"] * line_index, "," * 2_000, "2,b"])
    assert f"line {line_index + 1}: the line exceeds" in get_load_error(path)


def test_sparse_arff_that_implies_a_long_string_is_rejected(tmp_path):
    header = ["@relation r", "@attribute text string", "@attribute y {a,b}", "@data"]
    path = save_table(tmp_path, [*header, f"{LONG_TEXT},a", *["{1 b}"] * ROW_COUNT], "s.arff")
    assert "uncompressed size exceeds" in get_load_error(path)


def test_xlsx_with_a_repeated_shared_string_is_rejected(tmp_path):
    path = save_sheet(tmp_path, [["text", "y"], *[[7, 1]] * ROW_COUNT])
    edit_part(path, lambda text: text.replace('t="n"><v>7<', 't="s"><v>0<'))
    edit_part(path, lambda _: f"<sst><si><t>{LONG_TEXT}</t></si></sst>", "xl/sharedStrings.xml")
    assert "uncompressed size exceeds" in get_load_error(path)


@pytest.mark.parametrize("cell", ["<v>1</v></c>", None], ids=["value", "style"])
def test_distant_xlsx_cell_counts_only_if_it_has_a_value(tmp_path, cell):
    row = f'<row r="999999"><c r="GR999999" s="0"{f">{cell}" if cell else "/>"}</row></sheetData>'
    path = edit_part(save_sheet(tmp_path, [HEADER, *ROWS]), lambda text: text.replace("</sheetData>", row))
    if cell:
        assert "extends to column GR and row 999,999" in get_load_error(path)
    else:
        assert_is_survey(load_source(path))


@pytest.mark.parametrize(("row_count", "column_count"), [(200, 1), (1, 200)])
def test_ods_with_repeated_cells_is_rejected(tmp_path, row_count, column_count):
    with zipfile.ZipFile(tmp_path / "s.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            f'<table:table table:name="d"><table:table-row table:number-rows-repeated="{row_count}">'
            f'<table:table-cell table:number-columns-repeated="{column_count}" office:value-type="string">'
            f"<text:p>{LONG_TEXT}</text:p></table:table-cell></table:table-row></table:table>",
        )
    assert "uncompressed size exceeds" in get_load_error(tmp_path / "s.ods")
