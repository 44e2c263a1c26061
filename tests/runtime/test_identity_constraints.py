"""xs:key, xs:unique and xs:keyref in strict parsers and writers."""

import io

import pytest

import rowmill
from cases import XSI, compiled, descriptor, element, error_of, schema, table
from strict_cases import constrained, constraint, errors_of

USER = element("user*", "name?", attributes=["id:int"])
ORDER = element("order*", attributes=["by:decimal"])
USERS = constraint("key", "users", "user", "@id")
BUYERS = constraint("keyref", "buyers", "order", "@by", refer="users")
SHOP = schema(constrained(element("log", USER, ORDER), USERS, BUYERS))
TABLES = descriptor(
    table("users", 'NODE="user"', 'ATTR="id"'),
    table("orders", 'NODE="order"', 'ATTR="by"'),
)
TWICE = "the xs:key 'users' already has the value '02'"
UNKNOWN = (
    "the xs:keyref 'buyers' refers to '3', which is no value of the xs:key 'users'"
)


def log(*lines):
    return "\n".join([f"<log {XSI}>", *lines, "</log>"]).encode()


def users(*ids):
    return [f'<user id="{each}"/>' for each in ids]


def orders(*ids):
    return [f'<order by="{each}"/>' for each in ids]


def reasons(folder, xsd, *lines):
    parser = compiled(folder, xsd, None, strict=True, root="log")
    return [reason for _, _, reason in errors_of(parser, log(*lines))]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("shop"), SHOP, TABLES, strict=True)


@pytest.mark.parametrize(
    "lines, line, reason",
    [
        (users(1, 2, "02"), 4, TWICE),
        (users(1, 2) + orders("1.0", 3, 2), 5, UNKNOWN),
        (["<user/>"], 2, "the field @id of the xs:key 'users' has no value"),
    ],
)
def test_every_engine_refuses(shop, lines, line, reason):
    error = error_of(shop, log(*lines))
    assert (error.line, error.reason) == (line, reason)


@pytest.mark.parametrize("engine", ["machine", "patterns"])
def test_a_repeated_or_unknown_key_costs_only_its_record(shop, engine):
    rejects, document = [], log(*users(1, 2, "02"), *orders(1, 3, 2))
    tables = shop.read(document, engine=engine, rejects=rejects.append)
    assert [[row[0] for row in rows] for rows in tables.values()] == [[1, 2], [1, 2]]
    assert [(each.line, each.reason) for each in rejects] == [(4, TWICE), (6, UNKNOWN)]


def test_a_reference_that_could_be_to_a_later_key_costs_its_file(tmp_path):
    xsd = schema(constrained(element("log", ORDER, USER), USERS, BUYERS))
    parser, rejects = compiled(tmp_path, xsd, TABLES, strict=True), []
    assert len(parser.read(log(*orders(2, 1), *users(1, 2)))["orders"]) == 2
    tables = parser.read(log(*orders(2, 3), *users(1, 2)), rejects=rejects.append)
    assert not tables["orders"]
    assert [(r.line, r.reason, r.record) for r in rejects] == [(3, UNKNOWN, None)]


def test_each_document_has_its_own_keys(shop):
    good, bad = log(*users(1, 2), *orders(2)), log(*orders(3))
    assert errors_of(shop, [good] * 50 + [good + good]) == []
    assert errors_of(shop, [log(*users(3))] * 9 + [bad]) == [(2, "/log/order", UNKNOWN)]


def test_the_patterns_take_a_valid_document(shop):
    document = log(*users(*range(5000)), *orders(*range(5000)))
    shop.to_arrow(document, engine="patterns")
    assert shop.engine_bytes["patterns"] > 0.95 * len(document)


@pytest.mark.parametrize(
    "one, other, are_equal",
    [
        ("int 1", "decimal 1.0", True),
        ("int 1", "string 1", False),
        ("int 1", "double 1", False),
        ("int 1", "boolean 1", False),
        ("float 1", "double 1", False),
        ("boolean true", "boolean 1", True),
        ("token a", "string a", True),
        ("anyURI a", "string a", False),
        ("dateTime 2031-01-01T01:00:00+01:00", "dateTime 2031-01-01T00:00:00Z", True),
        ("dateTime 2031-01-01T00:00:00Z", "date 2031-01-01Z", False),
        ("hexBinary 0a", "hexBinary 0A", True),
        ("QName p:a", "QName q:a", True),
        ("NMTOKENS a  b", "NMTOKENS a b", True),
    ],
)
def test_values_compare_as_their_types_do(one, other, are_equal, tmp_path):
    once = constraint("unique", "once", "v", ".")
    xsd = schema(constrained(element("log", "v:anySimpleType*"), once))
    prefixes = 'xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:p="n" xmlns:q="n"'
    lines = [
        '<v {} xsi:type="xs:{}">{}</v>'.format(prefixes, *each.split(" ", 1))
        for each in (one, other)
    ]
    assert len(reasons(tmp_path, xsd, *lines)) == are_equal


@pytest.mark.parametrize(
    "kind, field, content, why",
    [
        ("unique", "v", "<v>1</v><v>2</v>", "has more than one value"),
        ("unique", ".", "", "is an element that has no simple type"),
        ("key", "n", "<n>1</n>", "is an element that is declared nillable"),
        ("unique", "n", '<n xsi:nil="true"/>', ""),
    ],
)
def test_what_a_field_may_select(kind, field, content, why, tmp_path):
    record = element("r*", "v*", element("n?", more='nillable="true"'))
    xsd = schema(constrained(element("log", record), constraint(kind, "k", "r", field)))
    wanted = [f"the field {field} of the xs:{kind} 'k' {why}"] if why else []
    assert reasons(tmp_path, xsd, *[f"<r>{content}</r>"] * 2) == wanted * 2


def test_a_keyref_sees_the_keys_within_unless_two_have_the_value(tmp_path):
    team = constrained(element("team*", USER), USERS)
    xsd = schema(constrained(element("log", team, ORDER), BUYERS))
    teams = ["<team>", *users(1, 3), "</team><team>", *users(2, 3), "</team>"]
    assert reasons(tmp_path, xsd, *teams, *orders(1, 2, 3)) == [UNKNOWN]


@pytest.mark.parametrize(
    "selector, default, count",
    [
        ("p:v", "", 1),
        ("p:*", "", 1),
        ("v", "", 0),
        ("child::v", "##targetNamespace", 1),
    ],
)
def test_names_in_paths_have_namespaces(selector, default, count, tmp_path):
    once = constraint("unique", "once", selector, ".")
    settings = (
        'targetNamespace="urn:a/b" xmlns:p="urn:a/b" elementFormDefault="qualified"'
    )
    xsd = schema(constrained(element("log", "v*"), once)).replace(
        ">", f' {settings} xpathDefaultNamespace="{default or "##local"}">', 1
    )
    parser = compiled(tmp_path, xsd, None, strict=True)
    document = b'<log xmlns="urn:a/b"><v>1</v><v>1</v></log>'
    assert len(errors_of(parser, document)) == count


def test_a_constraint_that_is_not_xsd_gets_a_warning(tmp_path):
    odd = constraint("key", "users", "user[1]", "@id")
    xsd = schema(constrained(element("log", USER, ORDER), odd, BUYERS))
    found = compiled(tmp_path, xsd, TABLES, strict=True).diagnostics
    assert [each.message for each in found if each.code == "not-validated"] == [
        "the xs:key 'users' is not checked: XSD does not allow the path 'user[1]'",
        "the xs:keyref 'buyers' is not checked: 'users' is not checked either",
    ]


def test_a_writer_refuses_and_writes_nothing(tmp_path):
    parser, out = compiled(tmp_path, SHOP, TABLES), io.BytesIO()
    for ids, buyers, reason in [((1, 1), (), "already has"), ((1,), (3,), UNKNOWN)]:
        tables = {
            "users": [{"id": n} for n in ids],
            "orders": [{"by": n} for n in buyers],
        }
        with pytest.raises(rowmill.WriteError, match=reason):
            parser.write(tables, out)
    assert not out.getvalue()
    parser.write({"users": [{"id": 1}], "orders": [{"by": 1}]}, out)
    assert b'<order by="1"/>' in out.getvalue()


@pytest.mark.parametrize("threads", [1, 2])
def test_the_scanner_reads_the_elements_that_no_key_concerns(threads, tmp_path):
    """The key of `log` is on its users, and only a rare note has a team with its own."""
    team = constrained(element("team?", USER), constraint("key", "own", "user", "@id"))
    root = element("log", USER, element("note*", "text", team))
    xsd = schema(constrained(root, USERS))
    parser = compiled(tmp_path, xsd, None, strict=True)
    notes = ["<note><text>some words</text></note>"] * 3000

    def read(*team_ids):
        rare = f"<note><text/><team>{''.join(users(*team_ids))}</team></note>"
        document = log(*users(1, 2), *notes, rare, *notes)
        return parser.to_arrow(document, threads, engine="scanner", block_size=8192)

    assert len(read(1, 2)["note"]) == 6001
    assert parser.engine_bytes["scanner"] > 0.9 * 2 * sum(map(len, notes))
    with pytest.raises(rowmill.ParseError, match=":3004: .* 'own' already has"):
        read(3, 3)


def test_only_xml_spaces_may_stand_between_the_children_of_a_keyed_element(tmp_path):
    xsd = schema(constrained(element("log", USER, "note*"), USERS))
    notes = ["<note>some words</note>"] * 100
    [reason] = reasons(tmp_path, xsd, *notes, "\xa0", *notes)
    assert "expected log to hold only elements" in reason


@pytest.mark.parametrize("apart", [1, 2000])
def test_keyed_children_among_others_stay_off_the_machine(apart, tmp_path):
    either = f'<xs:choice maxOccurs="unbounded">{USER}{element("note")}</xs:choice>'
    xsd = schema(constrained(element("log", either), USERS))
    parser = compiled(tmp_path, xsd, None, strict=True)
    lines = ["<note>some words</note>"] * 20_000
    lines[apart::2000] = users(*range(len(lines[apart::2000])))
    assert len(parser.to_arrow(log(*lines), 1, engine="scanner")["user"]) >= 9
    assert parser.engine_bytes["machine"] < 0.01 * sum(map(len, lines))
