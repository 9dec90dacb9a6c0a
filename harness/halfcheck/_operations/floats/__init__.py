"""What all float operations share: how numbers are read and written, and the faults of that."""
