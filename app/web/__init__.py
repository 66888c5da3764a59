"""The web process. It never imports torch or Triton, and never runs a problem's or a learner's Python."""
