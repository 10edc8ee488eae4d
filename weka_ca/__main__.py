"""``python -m weka_ca``."""

from weka_ca.cli.main import run_process

if __name__ == "__main__":
    raise SystemExit(run_process())
