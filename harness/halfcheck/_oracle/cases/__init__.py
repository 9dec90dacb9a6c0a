"""The cases of operations on single values, in forms that the oracle can sweep quickly."""
