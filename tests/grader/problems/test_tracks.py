import pytest

from grader.problems import Catalog
from grader.problems.tracks import Track

TRACK = '[week-1]\ntitle = "Café"\nproblems = ["relu"]\n'


def test_each_built_in_problem_is_in_a_track():
    catalog = Catalog()
    placed = {slug for track in catalog.tracks().values() for slug in track.problems}

    assert catalog.broken_tracks == []
    assert {problem.slug for problem in catalog.problems()} <= placed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "tracks.toml").write_text(TRACK, encoding, newline="\r\n")

    assert Catalog([tmp_path]).tracks()["week-1"] == Track(title="Café", problems=("relu",))


def test_a_track_replaces_a_built_in_one_for_as_long_as_its_file_is_there(tmp_path):
    catalog, file = Catalog([tmp_path]), tmp_path / "tracks.toml"
    file.write_text(TRACK.replace("week-1", "attention"))
    assert next(iter(catalog.tracks().items())) == ("attention", Track(title="Café", problems=("relu",)))

    file.write_text(TRACK)
    assert list(catalog.tracks()) == ["week-1", *Catalog().tracks()]

    file.unlink()
    assert catalog.tracks() == Catalog().tracks()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (TRACK.replace('"]', '" "exam"]'), "Unclosed array (at line 3"),
        (TRACK.replace("title = ", "title =\xa0"), r"column 8): '\xa0'"),
        (TRACK + TRACK, "twice (at line 4"),
        (TRACK.replace("[week-1]", "[[week-1]]"), "line 1: week-1: each track is a table"),
        (TRACK.replace("week-1", "Week_1"), "line 1: Week_1: a track's name"),
        (TRACK.replace('["relu"]', '"exam"'), "line 3: week-1.problems: it should be a list"),
        (TRACK.replace("title", "# title") + TRACK.replace("1", "2"), "line 1: week-1.title: Field required"),
        (TRACK + 'language = "c"', "line 4: week-1.language: Input should be 'triton' or 'cuda'"),
        ("a = " + "[" * 5000, "nested"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_says_why_and_leaves_the_other_tracks(tmp_path, text, fault):
    (tmp_path / "tracks.toml").write_text(text)
    catalog = Catalog([tmp_path])
    ((found,),) = (error.faults for error in catalog.broken_tracks)

    assert fault in found
    assert "exam" not in found
    assert catalog.tracks() == Catalog().tracks()
