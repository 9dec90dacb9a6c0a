"""What the families of float operations share: how numbers are read and written, and misread."""
