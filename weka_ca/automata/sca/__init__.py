"""Usta, Dündar and Korkmaz's heat-transfer automaton."""

from weka_ca.automata.sca.classifier import SCAClassifier

__all__ = ["SCAClassifier"]
