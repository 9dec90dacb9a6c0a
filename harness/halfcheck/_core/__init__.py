"""What every part shares: formats, signatures, claims, causes, tallies, and what a family is."""
