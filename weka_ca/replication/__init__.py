"""Evaluation of the two papers' claims against the results of the built-in studies.

Each study has one module. Its ``evaluate_claims`` applies the criteria to the scores, and its
``build_sections`` formats the verdicts and the tables for the report.
"""
