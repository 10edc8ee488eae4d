"""``weka-ca plot``: fit classifiers to the data, draw a figure and write it to a file."""
