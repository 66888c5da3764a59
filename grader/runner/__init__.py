"""Imports the submission, calls `solve`, and records what it does.

Trust boundary: the learner's code shares this process, so nothing here can be trusted once it is loaded.
Its checks give honest code a precise message. The judge and the replayer make the verdict true.
"""
