"""For each language, which definitions a file has and what may be kept of them."""
