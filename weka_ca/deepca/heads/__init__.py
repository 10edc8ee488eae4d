"""The classification heads, which map an automaton's output to class probabilities."""
