"""Launching WEKA's Explorer and Experimenter with the automata registered."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from weka_ca.bridge.programs import EXPERIMENTER_CLASS, EXPLORER_CLASS, require_display, run_program

type NotesCallback = Callable[[str, Sequence[str]], None]
"""Receives a data set's name and the reader's notes."""

_WEKA_ONLY_SUFFIXES = (".bsi", ".xrff", ".xrff.gz", ".libsvm", ".names")


def open_experimenter() -> int:
    """Run the Experimenter until its window closes, and return its exit status."""
    require_display()
    return run_program(EXPERIMENTER_CLASS)


def open_explorer(source: str | None, show_notes: NotesCallback) -> int:
    """Run the Explorer on any ``source`` that ``compare`` accepts, and return its exit status."""
    require_display()
    with tempfile.TemporaryDirectory(prefix="weka-ca-") as directory:
        paths = [] if source is None else [str(prepare_file_for_weka(source, Path(directory), show_notes))]
        return run_program(EXPLORER_CLASS, paths)


def prepare_file_for_weka(source: str, output_directory: Path, show_notes: NotesCallback) -> Path:
    """Return a file that WEKA reads correctly: ``source`` itself, or a conversion in ``output_directory``."""
    if source.lower().endswith(_WEKA_ONLY_SUFFIXES):
        return Path(source).resolve(strict=True)
    if source.lower().endswith((".arff", ".arff.gz")):
        return _transcode_to_utf8(Path(source), output_directory, show_notes)
    return _convert_to_binary(source, output_directory, show_notes)


def _transcode_to_utf8(arff_path: Path, output_directory: Path, show_notes: NotesCallback) -> Path:
    from weka_ca.data.readers.text import read_text

    notes: list[str] = []
    content = read_text(arff_path, None, notes).encode()
    show_notes(arff_path.stem, notes)
    if content == arff_path.read_bytes().replace(b"\r\n", b"\n") and arff_path.suffix == ".arff":
        return arff_path.absolute()
    output_path = output_directory / "data.arff"
    output_path.write_bytes(content)
    return output_path


def _convert_to_binary(source: str, output_directory: Path, show_notes: NotesCallback) -> Path:
    """WEKA's CSV loader misreads quotes and numeric labels. Its binary format keeps full precision."""
    from weka_ca.bridge.jvm import load_java_class
    from weka_ca.data.options import ReadOptions
    from weka_ca.data.sources import load_task

    task = load_task(source, ReadOptions())
    show_notes(task.name, task.notes)
    output_path = output_directory / "data.bsi"
    load_java_class("weka.core.SerializationHelper").write(str(output_path), task.to_instances())
    return output_path
