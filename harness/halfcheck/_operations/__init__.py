"""One folder for each kind of operation; see `_core/spec.py`. `floats` is what several share."""
