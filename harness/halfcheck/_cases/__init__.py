"""Which inputs are tried: the hard ones, the random ones, and all of them."""
