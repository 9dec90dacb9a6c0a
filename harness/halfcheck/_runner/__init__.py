"""Running backends in worker processes, sweep by sweep, and gathering the evidence."""
