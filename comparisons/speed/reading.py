"""Reading tables into WEKA against its CSVLoader, and the scaling of each reader and of ``predict``."""

import io
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import weka_ca
from comparisons.speed.measurement import (
    SCALING_ROW_COUNTS,
    Measurement,
    call_in_subprocess,
    compare_scaling,
    measure_min_seconds,
    read_peak_megabytes,
)
from weka_ca.bridge.jvm import load_java_class
from weka_ca.data.sources import load_task, load_tasks
from weka_ca.data.spreadsheet import write_csv
from weka_ca.workflows.predict import predict

CATEGORIES = ("north", "east", "south", "west")


def generate_table(row_count, numeric_count, nominal_count, seed=0):
    """Generate numeric and nominal attributes, followed by a nominal class."""
    rng = np.random.default_rng(seed)
    columns = {f"x{index}": rng.normal(size=row_count).round(4) for index in range(numeric_count)}
    for index in range(nominal_count + 1):
        columns[f"kind{index}"] = pa.array(CATEGORIES).take(rng.integers(len(CATEGORIES), size=row_count))
    return pa.table(columns)


def format_csv_rows(table):
    stream = io.BytesIO()
    pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
    return stream.getvalue().decode()


def format_csv(table):
    return f"{','.join(table.column_names)}\n{format_csv_rows(table)}"


def save_csv(table, path):
    path.write_text(format_csv(table))


def save_csv_with_decimal_commas(table, path):
    path.write_text(format_csv(table).replace(",", ";").replace(".", ","))


def save_ragged_csv(table, path):
    path.write_text(format_csv(table).replace("west\n", "west,\n"))


def save_arff(table, path):
    nominal_type = f"{{{','.join(CATEGORIES)}}}"
    declarations = "".join(
        f"@attribute {field.name} {'real' if pa.types.is_floating(field.type) else nominal_type}\n"
        for field in table.schema
    )
    path.write_text(f"@relation r\n{declarations}@data\n{format_csv_rows(table)}")


def save_workbook(table, path):
    """Write the sheet's XML directly, because openpyxl would take minutes."""
    cells = format_csv(table).replace(",", "</v></c><c><v>").replace("\n", "</v></c></row><row><c><v>")
    rows = "<row><c><v>" + cells.removesuffix("<row><c><v>")
    for text in (*table.column_names, *CATEGORIES):
        rows = rows.replace(f"<c><v>{text}<", f'<c t="str"><v>{text}<')
    sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    openpyxl.Workbook().save(empty_workbook := io.BytesIO())
    with zipfile.ZipFile(empty_workbook) as template, zipfile.ZipFile(path, "w") as workbook:
        for name in template.namelist():
            workbook.writestr(name, sheet if name == "xl/worksheets/sheet1.xml" else template.read(name))


FORMATS = {
    "CSV": (".csv", save_csv),
    "CSV with decimal commas": (".csv", save_csv_with_decimal_commas),
    "CSV with ragged rows": (".csv", save_ragged_csv),
    "ARFF": (".arff", save_arff),
    "Parquet": (".parquet", pyarrow.parquet.write_table),
    "xlsx": (".xlsx", save_workbook),
}


def load_with_weka_ca(paths):
    return [task.to_instances() for task in load_tasks(paths)]


def load_with_csv_loader(paths):
    datasets = []
    for path in paths:
        loader = load_java_class("weka.core.converters.CSVLoader")()
        loader.setSource(load_java_class("java.io.File")(str(path)))
        datasets.append(loader.getDataSet())
    return datasets


def compare_with_csv_loader(directory):
    for description, file_count, row_count, numeric_count, nominal_count, target in (
        ("1,000,000 rows × 11 columns", 1, 1_000_000, 8, 2, 0.5),
        ("1,000,000 rows × 4 columns", 1, 1_000_000, 3, 0, 0.5),
        ("100,000 rows × 41 nominal columns", 1, 100_000, 0, 40, None),
        ("200 rows × 10,001 columns", 1, 200, 10_000, 0, None),
        ("300 files of 150 rows × 11 columns", 300, 150, 8, 2, None),
    ):
        paths = [directory / f"{index}.csv" for index in range(file_count)]
        for seed, path in enumerate(paths):
            save_csv(generate_table(row_count, numeric_count, nominal_count, seed), path)
        assert load_with_weka_ca(paths[:1])[0].numInstances() == row_count
        seconds = measure_min_seconds(partial(load_with_weka_ca, paths))
        baseline_seconds = measure_min_seconds(partial(load_with_csv_loader, paths))
        yield Measurement(
            f"CSV into WEKA, {description}", "s", seconds, "CSVLoader", baseline_seconds, target
        )


def predict_to_csv(model_path, table_path):
    write_csv(table_path.with_name("out.csv"), [predict(model_path, table_path).table])


def measure_cost(process_table, path):
    """Return the seconds after a warm-up call, and the peak megabytes of the process after that call."""
    process_table(path)
    peak_megabytes = read_peak_megabytes()
    return measure_min_seconds(partial(process_table, path)), peak_megabytes


def measure_row_scaling(workload, process_table, path, save_table):
    costs = []
    for row_count in SCALING_ROW_COUNTS:
        save_table(generate_table(row_count, numeric_count=4, nominal_count=1), path)
        costs.append(call_in_subprocess(measure_cost, process_table, path))
    yield from compare_scaling(workload, *costs)


def run_benchmark():
    directory = Path.cwd()
    yield from compare_with_csv_loader(directory)
    for format_name, (suffix, save_table) in FORMATS.items():
        yield from measure_row_scaling(format_name, load_task, directory / f"table{suffix}", save_table)
    frame, model_path = (
        generate_table(2_000, numeric_count=3, nominal_count=0).to_pandas(),
        directory / "model",
    )
    weka_ca.save_model(weka_ca.SCAClassifier().fit(frame.iloc[:, :-1], frame.iloc[:, -1]), model_path)
    yield from measure_row_scaling(
        "predict with SCA, CSV to CSV", partial(predict_to_csv, model_path), directory / "table.csv", save_csv
    )
