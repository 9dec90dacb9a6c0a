"""Finding compilers, running them, and keeping what they made."""
