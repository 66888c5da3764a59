"""The virtual GPU's counters against Nsight Compute's."""
