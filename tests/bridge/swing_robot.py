"""Mouse and keyboard automation of the Swing windows in this process's JVM.

Input is asynchronous, so callers wait for the effect of each click. ``Robot.waitForIdle`` is no substitute:
under Xvfb one call can take 10 s.
"""

from jpype import JClass

from tests.harness import wait_until


def run_on_event_thread(action):
    """Return the result of ``action``, which runs between two events and so sees no partial update."""
    results = []
    JClass("javax.swing.SwingUtilities").invokeAndWait(lambda: results.append(action()))
    return results[0]


def wait_on_event_thread(condition):
    return wait_until(lambda: run_on_event_thread(condition))


def get_window(component):
    return JClass("javax.swing.SwingUtilities").getWindowAncestor(component)


def iterate_visible_components(components):
    for component in components:
        if component.isShowing():
            yield component
            yield from iterate_visible_components(component.getComponents())


class SwingRobot:
    def __init__(self, screenshot_directory):
        self._screenshot_directory = screenshot_directory
        self._robot = JClass("java.awt.Robot")()

    def wait_for_component(self, class_name, predicate=lambda _: True):
        """Return the last visible component of a class that satisfies ``predicate``."""

        def find_matches():
            components = iterate_visible_components(JClass("java.awt.Window").getWindows())
            return [item for item in components if isinstance(item, JClass(class_name)) and predicate(item)]

        return wait_on_event_thread(find_matches)[-1]

    def wait_for_button(self, text):
        return self.wait_for_component(
            "javax.swing.JButton", lambda button: button.getText() == text and button.isEnabled()
        )

    def click_button(self, text):
        self.click_component(self.wait_for_button(text))

    def close_dialog(self, button_text):
        button = self.wait_for_button(button_text)
        self.click_component(button)
        wait_on_event_thread(lambda: not button.isShowing())

    def set_window_bounds(self, window, *bounds):
        run_on_event_thread(lambda: (window.setBounds(*bounds), window.validate()))
        # A pending ConfigureNotify event would temporarily restore the previous bounds.
        self._robot.waitForIdle()

    def click_component(self, component, bounds=None):
        """Click the centre of ``bounds``, by default the component's visible area."""

        def move_pointer():
            origin, area = component.getLocationOnScreen(), bounds or component.getVisibleRect()
            self._robot.mouseMove(origin.x + int(area.getCenterX()), origin.y + int(area.getCenterY()))
            return component.getMousePosition() is not None

        wait_on_event_thread(move_pointer)
        left_button = JClass("java.awt.event.InputEvent").BUTTON1_DOWN_MASK
        self._robot.mousePress(left_button)
        self._robot.mouseRelease(left_button)

    def replace_text(self, field, text):
        """Type ``text``, which may contain only digits and dots: their key codes equal their ASCII codes."""
        self.click_component(field)
        wait_on_event_thread(field.hasFocus)
        backspaces = b"\b" * len(field.getText())
        for key_code in [JClass("java.awt.event.KeyEvent").VK_END, *backspaces, *text.encode()]:
            self._robot.keyPress(key_code)
            self._robot.keyRelease(key_code)
        wait_on_event_thread(lambda: field.getText() == text)

    def save_screenshot(self, name):
        screen_size = JClass("java.awt.Toolkit").getDefaultToolkit().getScreenSize()
        image = self._robot.createScreenCapture(JClass("java.awt.Rectangle")(screen_size))
        path = JClass("java.io.File")(self._screenshot_directory, f"{name}.png")
        JClass("javax.imageio.ImageIO").write(image, "png", path)
