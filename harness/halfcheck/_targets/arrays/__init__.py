"""Code that takes several cases in one call: arrays, vector registers and packed words."""
