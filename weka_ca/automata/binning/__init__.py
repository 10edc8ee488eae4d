"""Selection of the lattice's axes and bins, and the mapping from rows to cells."""
