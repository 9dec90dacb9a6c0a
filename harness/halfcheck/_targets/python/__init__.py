"""Python functions: on NumPy arrays, on a library's tensors, or on one case at a time."""
