"""A script that the author keeps beside the problem. Nothing imports it."""
