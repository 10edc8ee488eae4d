"""Downloading and caching data sets from OpenML."""

import hashlib
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import platformdirs
import requests

from weka_ca.data import limits
from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable
from weka_ca.data.readers import read_file
from weka_ca.errors import InputError
from weka_ca.files import write_atomically
from weka_ca.formatting import format_quoted_list

DEFAULT_SERVER_URL = "https://www.openml.org"
_CONNECT_AND_READ_TIMEOUT_SECONDS = (10, 60)


def read_openml_dataset(source: str, options: ReadOptions) -> tuple[str, RawTable]:
    """Return the name and the table. OpenML's target and ignored columns are defaults for ``options``."""
    dataset_id = source.partition(":")[2]
    if not (dataset_id.isascii() and dataset_id.isdigit()):
        raise InputError(f"{source}: an OpenML ID must be an integer, as in openml:61")
    description, path = _fetch_dataset(source, int(dataset_id))
    table = read_file(path, options)
    target = options.target or description.get("default_target_attribute") or None
    if target and target not in table.columns and options.target is None:
        raise InputError(f"{source}: OpenML's default target {target!r} is not a single column; use --target")
    flagged_names = [
        *_parse_column_names(description.get("row_id_attribute")),
        *_parse_column_names(description.get("ignore_attribute")),
    ]
    required_names = {target, options.group, *options.keep, *options.ignore}
    if excluded := [name for name in flagged_names if name in table.columns and name not in required_names]:
        table.notes.append(
            f"Excluded {format_quoted_list(excluded)}, as OpenML specifies; use --keep to include one."
        )
    options = replace(options, target=target, ignore=(*options.ignore, *excluded))
    return str(description.get("name") or source), replace(table, origin=source, options=options)


def _fetch_dataset(source: str, dataset_id: int) -> tuple[dict[str, Any], Path]:
    """Return the description and the path of the cached ARFF file, downloading both on a cache miss."""
    server_url = os.environ.get("WEKA_CA_OPENML_URL", DEFAULT_SERVER_URL).rstrip("/")
    server_key = hashlib.sha256(server_url.encode()).hexdigest()[:12]
    directory = platformdirs.user_cache_path("weka-ca") / "openml" / server_key
    description_path, data_path = directory / f"{dataset_id}.json", directory / f"{dataset_id}.arff"
    if description_path.is_file() and data_path.is_file():
        return json.loads(description_path.read_bytes()), data_path
    try:
        response = json.loads(_download_url(source, f"{server_url}/api/v1/json/data/{dataset_id}"))
        description = response["data_set_description"]
        data_url = description["url"]
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{source}: {server_url} did not return a data set description") from error
    content = _download_url(source, data_url)
    checksum = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if description.get("md5_checksum", checksum) != checksum:
        raise InputError(f"{source}: the download does not match OpenML's checksum; try again")
    directory.mkdir(parents=True, exist_ok=True)
    write_atomically(data_path, content)
    write_atomically(description_path, json.dumps(description).encode())
    return description, data_path


def _download_url(source: str, url: str) -> bytes:
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=_CONNECT_AND_READ_TIMEOUT_SECONDS) as response:
            if response.status_code in (404, 412):  # OpenML returns 412 for an unknown ID.
                raise InputError(f"{source}: OpenML has no public data set with this ID")
            response.raise_for_status()
            limits.check_byte_count(source, int(response.headers.get("Content-Length", 0)))
            for chunk in response.iter_content(2**20):
                content += chunk
                limits.check_byte_count(source, len(content))
    except requests.RequestException as error:
        cause = error if isinstance(error, requests.HTTPError) else type(error).__name__
        raise InputError(f"{source}: not in the cache, and the request for {url} failed: {cause}") from error
    return bytes(content)


def _parse_column_names(field: str | list[str] | None) -> list[str]:
    """OpenML returns several names as a list or as one comma-separated string."""
    names = field.split(",") if isinstance(field, str) else field or []
    return [name.strip(' "') for name in names]
