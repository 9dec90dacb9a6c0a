"""What every part shares: formats, operations, claims, cases, counts, and the interfaces."""
