"""`vectors verify`: from the batches of a file to its evidence."""
