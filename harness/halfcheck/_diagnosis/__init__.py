"""From results to named causes."""
