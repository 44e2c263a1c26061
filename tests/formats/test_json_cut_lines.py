"""A line of JSON Lines that is cut short is rejected alone."""

import pytest

from cases import compiled, descriptor, table


@pytest.mark.parametrize("block_size", [None, 3])
@pytest.mark.parametrize("after", ["c", "cd"])
def test_a_json_line_cut_anywhere_costs_no_other_line(tmp_path, block_size, after):
    load = descriptor(table("t", "", 'NODE="k"'), root="").replace("XML", "JSON")
    parser = compiled(tmp_path, None, load)
    whole = '{"k":"b","x":[1,{"y":[2,3]},[4]],"z":{}}'
    for size in range(1, len(whole)):
        lines = ['{"k":"a"}', whole[:size], *(f'{{"k":"{k}"}}' for k in after), ""]
        data, rejects = "\n".join(lines).encode(), []
        rows = parser.read(data, rejects=rejects.append, block_size=block_size)["t"]
        assert [row.k for row in rows] == ["a", *after]
        assert [reject.record for reject in rejects] == [whole[:size]]


@pytest.mark.parametrize("engine", ["machine", "auto"])
def test_a_record_that_goes_on_at_the_start_of_a_line_is_not_cut(tmp_path, engine):
    load = descriptor(table("t", "", 'NODE="k"'), root="").replace("XML", "JSON")
    data = b'{"k":"a"}\n{"x":[1,\n{"y":2}],"k":"b"}\n{"k":"c"}\n'
    rows = compiled(tmp_path, None, load).read(data, engine=engine)["t"]
    assert [row.k for row in rows] == ["a", "b", "c"]
