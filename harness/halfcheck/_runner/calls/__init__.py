"""The calling tests: many lengths, positions and alignments, among unlike neighbours."""
