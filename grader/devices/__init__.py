"""Where submissions run: an NVIDIA GPU, or Triton's interpreter on the CPU."""
