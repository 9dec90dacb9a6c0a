"""The fast way to check operations on single values.

An oracle is C that computes an operation under rules that are given at run time: those that a
claim admits, or those of a suspected fault. `spec.py` has the class that such operations extend.
"""
