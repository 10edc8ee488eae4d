"""Decoding of image files, and the conversion of their samples to 8-bit RGB."""
