"""Opening MLflow's UI on the latest comparison."""

from collections.abc import Callable

from weka_ca.tracking.server import run_server
from weka_ca.tracking.store import open_store, translate_store_errors
from weka_ca.tracking.view import build_leaderboard_url, find_latest_comparison


def serve_leaderboard(port: int | None, on_ready: Callable[[str], None]) -> int:
    """Pass the leaderboard's URL to ``on_ready``. A local store is served until Ctrl-C."""
    store = open_store(create=False)
    with translate_store_errors(store.uri):
        experiment_id, run_id = find_latest_comparison(store)
    if store.is_server:
        on_ready(build_leaderboard_url(store.uri, experiment_id, run_id))
        return 0
    with run_server(store.uri, port) as (server_url, process):
        on_ready(build_leaderboard_url(server_url, experiment_id, run_id))
        return process.wait()
