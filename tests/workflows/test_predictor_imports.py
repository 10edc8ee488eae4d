import os
import subprocess
import sys


def test_loading_the_predictor_imports_no_report_and_sets_no_mlflow_variable():
    """The module runs inside applications that call ``mlflow.pyfunc.load_model``."""
    script = "import os, sys, weka_ca.workflows.predict; print(*sys.modules, *os.environ)"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "weka_ca.workflows.predictor" in output.split()
    assert not [name for name in output.split() if name.startswith(("MLFLOW_", "weka_ca.report", "jpype"))]
