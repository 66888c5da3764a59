"""What made-up workers announce."""

from grader.languages import Language
from grader.results import Device
from store.abilities import Abilities

GPU = Device(kind="gpu", name="H200")
INTERPRETER = Device(kind="interpreter", name="Triton's interpreter")


def abilities(device=GPU, **problem_versions):
    """On a GPU it runs every language, and otherwise only Triton."""
    languages = tuple(Language) if device.kind == "gpu" else (Language.TRITON,)
    return Abilities(device=device, languages=languages, problem_versions=problem_versions)
