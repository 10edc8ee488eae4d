"""The operations that both the command line and Python call."""
