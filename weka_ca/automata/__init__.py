"""SCA and VotingCA: classifiers that label the cells of a lattice over the binned attributes.

A lattice has one *axis* for each attribute that it uses, and each axis is divided into *bins*. A *cell* is
one bin of every axis, stored as a row of uint8 bin indices. A *label* is an index into ``classes_``.
"""
