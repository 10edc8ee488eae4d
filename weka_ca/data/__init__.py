"""Loading tables, image directories and built-in data sets as tasks.

``sources`` resolves an argument to files, a module of ``readers`` parses each into a ``RawTable``, and
``task_builder`` selects the target, infers the column types and excludes identifiers.
"""
