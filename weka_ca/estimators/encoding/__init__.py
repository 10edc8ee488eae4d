"""The one table encoder: it converts columns to the float64 encoding of ``weka_ca.schema``.

The estimators and served models call ``table.TableEncoder`` with DataFrames, and ``weka_ca.data`` calls
``column.ColumnEncoder`` with the columns of a file. A ``formats.ColumnFormat`` holds what training determined
about a column. The modules ``categories``, ``numbers``, ``units``, ``dates`` and ``durations`` each read one
kind of value.
"""
