"""The names of the files and directories that a comparison writes. Readers skip them as data sources."""

DEFAULT_PARENT_DIRECTORY = "weka-ca-results"
JOURNAL = "journal.db"

FOLDS = "folds.csv"
PREDICTIONS = "predictions.csv"
PREDICTION_COLUMNS = "prediction-columns.csv"
SELECTION = "selection.csv"
FAILURES = "failures.csv"

HTML_REPORT = "report.html"
MARKDOWN_TABLES = "tables.md"
LATEX_TABLES = "tables.tex"
EXPERIMENTER_ARFF = "experimenter.arff"
CRITICAL_DIFFERENCE_DIAGRAM = "critical-difference.svg"

RESULT_FILES = (
    JOURNAL,
    FOLDS,
    PREDICTIONS,
    PREDICTION_COLUMNS,
    SELECTION,
    FAILURES,
    HTML_REPORT,
    MARKDOWN_TABLES,
    LATEX_TABLES,
    EXPERIMENTER_ARFF,
    CRITICAL_DIFFERENCE_DIAGRAM,
)
