"""Inputs that `rowmill load` must refuse, or must leave as they are."""

from cases import (
    command,
    saved,
)


def test_inputs_that_are_all_broken_leave_nothing_to_draft_from(tmp_path):
    saved(tmp_path, "a.xml", "not XML")
    saved(tmp_path, "b.xml", "")
    done = command(
        *["load", "b.xml", "a.xml", "-o", "out", "--rejects", "bad"], cwd=tmp_path
    )
    assert done.returncode == 1
    assert "none of the inputs holds XML" in done.stderr


def test_rejects_never_replace_an_input(tmp_path):
    paths = [saved(tmp_path, name, "<r><x>1</x></r>") for name in ("a.xml", "b.xml")]
    done = command(
        "load", "--rejects", *paths, "-o", tmp_path, "--if-exists", "replace"
    )
    assert done.returncode == 1 and paths[0].read_text() == "<r><x>1</x></r>"
