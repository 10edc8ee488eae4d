"""Detecting what lifts a score without being signal: row indices, repeated subjects and copied rows."""
