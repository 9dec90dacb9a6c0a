"""Trying array code at many lengths, positions and alignments, among unlike neighbours."""
