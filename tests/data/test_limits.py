import gzip

import pytest

from tests.data.samples import FRAME, format_lines, get_load_error, save_table
from weka_ca.data import limits


def test_oversized_file_is_rejected(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    assert "limit of 1,073,741,824 bytes" in get_load_error(path)


def test_byte_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    assert "limit" in get_load_error(save_table(tmp_path, gzip.compress(b"1,a\n" * 10_000), "large.csv.gz"))


def test_rejects_too_many_columns(tmp_path):
    row = ",".join("1" * (limits.MAX_COLUMNS + 1))
    assert "100,001 columns exceed the limit of 100,000" in get_load_error(save_table(tmp_path, [row, row]))


def test_cell_limit_counts_sparse_rows_in_full(tmp_path):
    attributes = [f"@attribute a{number} real" for number in range(20_000)]
    assert "cells" in get_load_error(
        save_table(tmp_path, ["@relation r", *attributes, "@data", *["{}"] * 20_000], "s.arff")
    )


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
def test_limits_apply_to_every_format(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 20)
    FRAME.to_parquet(tmp_path / "s.parquet")
    FRAME.to_excel(tmp_path / "s.xlsx")
    for source in (FRAME, save_table(tmp_path, format_lines()), tmp_path / "s.parquet", tmp_path / "s.xlsx"):
        assert "exceed the limit of 20" in get_load_error(source)


def test_csv_parser_checks_limits_before_reading_all_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 3000)
    monkeypatch.setattr("weka_ca.data.readers.delimited._parse_with_arrow", lambda *_: None)
    (tmp_path / "long.csv").write_text("x,y,label\n" + "1,2,a\n3,4,b\n" * 2000 + "5,short\n")
    assert "4,500 cells exceed" in get_load_error(tmp_path / "long.csv")
