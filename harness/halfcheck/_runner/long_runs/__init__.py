"""Runs of minutes to months: saying how long they take, and saving them as they go."""
