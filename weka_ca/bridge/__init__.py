"""The bridge in both directions: WEKA's JVM inside Python, and Python workers under WEKA."""
