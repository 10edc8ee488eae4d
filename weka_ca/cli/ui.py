"""``weka-ca ui``."""

import argparse
from typing import Any


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser("ui", help="open the MLflow UI on the latest comparison")
    parser.add_argument("--port", type=int, help="the loopback port (default: 5000, or else a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the URL")
    parser.set_defaults(run=_run_ui)


def _run_ui(arguments: argparse.Namespace) -> int:
    import webbrowser

    from weka_ca.workflows.ui import serve_leaderboard

    def open_url(url: str) -> None:
        print(f"Leaderboard: {url}", flush=True)
        if not arguments.no_browser:
            webbrowser.open(url)

    try:
        return serve_leaderboard(arguments.port, open_url)
    except KeyboardInterrupt:  # The normal way to stop the server.
        return 0
