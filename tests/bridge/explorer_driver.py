"""Drives the real Explorer: ``python -m tests.bridge.explorer_driver ARFF_FILE SCREENSHOT_DIRECTORY``.

It prints its observations as JSON, and exits with status 1 if a step times out.
"""

import json
import os
import sys
import traceback

import jpype
from jpype import JClass

from tests.bridge.processes import wait_for_busy_worker, wait_for_exit
from tests.bridge.swing_robot import SwingRobot, get_window, run_on_event_thread, wait_on_event_thread
from tests.harness import wait_until
from weka_ca.bridge.programs import EXPLORER_CLASS, build_java_command


def choose_scheme(robot, *tree_path):
    """Select a leaf of the class chooser's tree, and return the names of all nodes with the same parent."""
    robot.click_button("Choose")
    tree = robot.wait_for_component("javax.swing.JTree")

    def find_row(name):
        rows = range(tree.getRowCount())
        return next(row for row in rows if str(tree.getPathForRow(row).getLastPathComponent()) == name)

    *branch_names, leaf_name = tree_path
    for name in branch_names:
        run_on_event_thread(lambda name=name: tree.expandRow(find_row(name)))
    leaf_row = find_row(leaf_name)
    parent = tree.getPathForRow(leaf_row).getParentPath().getLastPathComponent()
    sibling_names = [str(node) for node in parent.children()]
    run_on_event_thread(lambda: tree.scrollRowToVisible(leaf_row))
    robot.save_screenshot(f"choosing-{leaf_name}")
    robot.click_component(tree, run_on_event_thread(lambda: tree.getRowBounds(leaf_row)))
    wait_on_event_thread(lambda: not tree.isShowing())
    return sibling_names


def edit_options(robot, **values):
    """Open the object editor, type ``values`` into its fields, and return their tooltips."""
    robot.click_component(robot.wait_for_component("weka.gui.PropertyPanel"))
    sheet = robot.wait_for_component("weka.gui.PropertySheetPanel")
    dialog = get_window(sheet)
    robot.set_window_bounds(dialog, 900, 0, dialog.getWidth(), dialog.getHeight())
    return {name: edit_option(robot, sheet, name, text) for name, text in values.items()}


def edit_option(robot, sheet, name, text):
    label = robot.wait_for_component("javax.swing.JLabel", lambda label: label.getText() == name)

    def is_beside_label(field):
        label_centre_y = label.getLocationOnScreen().y + label.getHeight() // 2
        return sheet.isAncestorOf(field) and (
            0 <= label_centre_y - field.getLocationOnScreen().y < field.getHeight()
        )

    robot.replace_text(robot.wait_for_component("javax.swing.JTextField", is_beside_label), text)
    return label.getToolTipText()


def read_help(robot):
    robot.click_button("More")
    area = robot.wait_for_component("javax.swing.JTextArea", lambda area: area.getText().startswith("NAME"))
    robot.save_screenshot("help")
    run_on_event_thread(get_window(area).dispose)
    return area.getText()


def run_cross_validation(robot):
    robot.click_button("Start")
    area = robot.wait_for_component(
        "javax.swing.JTextArea", lambda area: "Confusion Matrix" in area.getText()
    )
    robot.wait_for_button("Start")
    return area.getText()


def start_and_stop_fit(robot):
    """Only an interrupt makes the worker exit, because a completed fit leaves it in the pool."""
    robot.click_button("Start")
    worker = wait_for_busy_worker()
    robot.click_button("Stop")
    wait_for_exit(worker)
    robot.wait_for_button("Start")
    robot.save_screenshot("stopped")


def has_warm_up_finished():
    threads = JClass("java.lang.Thread").getAllStackTraces().keySet()
    return all(thread.getName() != "weka-ca warm-up" for thread in threads)


def run_scenario(robot):
    tabs = robot.wait_for_component(
        "javax.swing.JTabbedPane", lambda tabs: tabs.getTabCount() > 1 and tabs.isEnabledAt(1)
    )
    robot.set_window_bounds(get_window(tabs), 0, 0, 900, 720)
    observed = {"filters": choose_scheme(robot, "filters", "supervised", "attribute", "DeepCAFeatures")}

    robot.click_component(tabs, run_on_event_thread(lambda: tabs.getBoundsAt(1)))
    wait_on_event_thread(lambda: tabs.getSelectedIndex() == 1)
    observed["classifiers"] = choose_scheme(robot, "classifiers", "ca", "SCA")
    observed["tooltips"] = edit_options(robot, threshold="20")
    observed["help"] = read_help(robot)
    robot.close_dialog("OK")
    wait_until(has_warm_up_finished)
    observed["first_output"] = run_cross_validation(robot)

    edit_options(robot)
    robot.save_screenshot("explorer")
    robot.close_dialog("Cancel")
    edit_options(robot, cells="99", threshold="99.99", minSteps="2000000000", maxSteps="2000000000")
    robot.close_dialog("OK")
    start_and_stop_fit(robot)

    choose_scheme(robot, "classifiers", "ca", "VotingCA")
    observed["output_after_stop"] = run_cross_validation(robot)
    robot.save_screenshot("after-stop")
    return observed


def main(arff_path, screenshot_directory):
    # This is the command of `weka-ca explorer`, run in an embedded JVM so that Python can inspect Swing.
    _, *command = build_java_command(EXPLORER_CLASS, [arff_path])
    option_count = command.index("-cp")
    class_path, main_class, *arguments = command[option_count + 1 :]
    jpype.startJVM(*command[:option_count], classpath=class_path.split(os.pathsep), convertStrings=True)
    JClass(main_class).main(arguments)
    robot = SwingRobot(screenshot_directory)
    try:
        print(json.dumps(run_scenario(robot)), flush=True)
    except Exception:
        traceback.print_exc()
        robot.save_screenshot("failure")
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
