"""Access to the shim's package-private methods."""

from weka_ca.bridge.jvm import load_java_class


def invoke_method(class_name, receiver, method_name, *arguments):
    """Invoke a method that has no overloads. ``receiver`` is None for a static method."""
    methods = load_java_class(class_name).class_.getDeclaredMethods()
    (method,) = (method for method in methods if method.getName() == method_name)
    method.setAccessible(True)
    try:
        return method.invoke(receiver, load_java_class("java.lang.Object")[:](arguments))
    except load_java_class("java.lang.reflect.InvocationTargetException") as error:
        raise error.getCause() from None
