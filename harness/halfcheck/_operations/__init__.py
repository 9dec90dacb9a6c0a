"""One folder for each kind of operation; see `_core/family.py`. `floats` is what two share."""
