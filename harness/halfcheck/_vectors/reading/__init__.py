"""From a file in any layout to batches of cases and results."""
