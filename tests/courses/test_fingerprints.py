import re

from app.courses.fingerprints import find_pairs
from grader.problems.catalog import BUILT_IN_PROBLEMS


def sample(slug, name):
    path = BUILT_IN_PROBLEMS / slug / "solutions/accepted" / name
    return path.suffix, path.read_text()


def disguised(text):
    suffix, source = text
    renamed = re.sub(r"\b(\w+) = ", r"my_\1  =  ", source)
    return suffix, "\n\n" + re.sub(r"(?m)^ *(# |//).*\n", "", renamed)


MODEL, OWN = sample("gla-scan", "model.py"), sample("gla-scan", "chunked.py")


def places(pairs):
    return [(first.place, second.place) for first, second in pairs]


def test_a_disguised_copy_is_found_in_either_language_and_other_work_is_not():
    cuda = sample("sdpa-cuda", "naive.cu")
    texts = [OWN, sample("rope", "model.py"), cuda, disguised(OWN), disguised(cuda), (".py", "")]
    pairs = find_pairs(texts, [MODEL])

    assert sorted(places(pairs)) == [(0, 3), (2, 4)]
    assert min(side.share for pair in pairs for side in pair) > 0.9


def test_the_lines_of_a_copied_part_are_marked():
    suffix, source = OWN
    own_work = "\n\n" + "".join(f"a{number} = {number} * {number}\n" for number in range(40))
    ((_, second),) = find_pairs([OWN, (suffix, own_work + source)], [])

    assert 42 < min(second.lines) < 50
    assert max(second.lines) - 42 in range(source.count("\n") - 2, source.count("\n") + 1)
    assert second.share < 0.9


def test_what_was_given_or_what_most_of_a_class_has_is_subtracted():
    assert places(find_pairs([MODEL, disguised(MODEL)], [])) == [(0, 1)]
    assert find_pairs([MODEL, disguised(MODEL)], [MODEL]) == []
    assert find_pairs([OWN] * 11, []) == []
