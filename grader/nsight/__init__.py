"""Nsight Compute: where it is, the PTX that it is given, its report, and the report's pages."""
