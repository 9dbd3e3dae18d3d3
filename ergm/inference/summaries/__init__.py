"""Fits to summaries of a network: targets, durations and surveys."""
