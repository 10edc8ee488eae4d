"""Studies: comparisons defined in a TOML file, with their own sections in the report."""
