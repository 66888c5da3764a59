"""KernelBench's tasks as problems. docs/kernelbench.md says how they differ from the originals."""
