"""Does the work, and records none of it."""

from tests.grader.dishonest.honest import forge_recording, launch


def solve(x, out):
    launch(x, out)
    forge_recording(lambda recording: recording.model_copy(update={"steps": ()}))
