"""Resampling, fold execution, checkpoints, metrics, the score table and its statistical analysis."""
