"""``weka-ca inspect``."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from weka_ca.cli.read_options import add_read_arguments, build_read_options, print_notes
from weka_ca.formatting import format_count

if TYPE_CHECKING:
    from weka_ca.data.task import Task


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser("inspect", help="show how a file is read")
    parser.add_argument("data", metavar="DATA", help="a table, a directory, a built-in name or openml:ID")
    parser.add_argument("--json", action="store_true", help="print JSON; notes go to standard error")
    add_read_arguments(parser)
    parser.set_defaults(run=_run_inspect)


def _run_inspect(arguments: argparse.Namespace) -> None:
    from weka_ca.data.sources import load_task, load_tasks
    from weka_ca.data.summary import summarise_task

    options = build_read_options(arguments)
    if arguments.json:
        task = load_task(arguments.data, options)
        print_notes(task.name, task.notes)
        print(json.dumps(summarise_task(task)))
    else:
        tasks = load_tasks([arguments.data], options)
        print("\n\n".join(_format_summary(task, summarise_task(task)) for task in tasks))


def _format_summary(task: Task, summary: dict[str, Any]) -> str:
    counts = [format_count(len(task), task.row_noun)]
    if task.attributes:
        counts.append(format_count(len(task.attributes), "attribute"))
    if "groups" in summary:
        counts.append(format_count(summary["groups"]["count"], "group"))
    classes = ", ".join(f"{label!r} ({count:,})" for label, count in summary["classes"].items())
    lines = [f"{task.name}: {', '.join(counts)}", f"Class {task.target.name!r}: {classes}"]
    if task.attributes:
        lines += ["", *_format_attribute_table(task, summary["attributes"])]
    if task.notes:
        lines += ["", *task.notes]
    return "\n".join(lines)


def _format_attribute_table(task: Task, summaries: list[dict[str, Any]]) -> list[str]:
    from weka_ca.formatting import format_quoted_list

    names = [name if name.isprintable() else repr(name) for name, _ in task.attributes]
    width = max(map(len, ["Attribute", *names]))
    lines = [f"{'Attribute':{width}}  Type     Missing  Mean or values"]
    for name, attribute, summary in zip(names, task.attributes, summaries, strict=True):
        mean = summary.get("mean")
        content = format_quoted_list(attribute.values or ()) if mean is None else f"{mean:.6g}"
        lines.append(f"{name:{width}}  {summary['type']}  {summary['missing']:7,}  {content}".rstrip())
    return lines
