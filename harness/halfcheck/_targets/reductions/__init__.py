"""Code that turns whole rows into one value each, as a dot product does."""
