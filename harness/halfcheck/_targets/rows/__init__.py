"""Binding C and C++ to operations whose cases hold rows, such as blocks and dot products."""
