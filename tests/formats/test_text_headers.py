"""One draft for CSV files whose headers differ."""

from cases import command, saved


def test_a_draft_takes_headers_that_gain_and_lose_fields(tmp_path):
    saved(tmp_path, "1.csv", "name,size\nash,1\nelm,2\n")
    saved(tmp_path, "2.csv", "note,name\ntall,oak\n")
    command("init", "--sample", "1.csv", "2.csv", "-o", "d.xml", cwd=tmp_path)
    for options in ([], ["-d", "d.xml"]):
        arguments = ["1.csv", "2.csv", "-o", "out.csv", "--if-exists", "replace"]
        assert command("load", *options, *arguments, cwd=tmp_path).returncode == 0
        assert (tmp_path / "out.csv").read_text().splitlines() == [
            "name,size,note,ID",
            "ash,1,,1",
            "elm,2,,2",
            "oak,,tall,3",
        ]


def test_a_draft_refuses_headers_with_nothing_in_common(tmp_path):
    saved(tmp_path, "1.csv", "name,size\nash,1\nelm,2\n")
    saved(tmp_path, "2.csv", "oak,3\nyew,4\n")
    done = command("load", "1.csv", "2.csv", "-o", "out", cwd=tmp_path)
    assert done.returncode == 1 and "the header has no field" in done.stderr
