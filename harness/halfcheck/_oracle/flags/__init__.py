"""Exception flags: which are expected, how they are counted, and the faults that code has."""
