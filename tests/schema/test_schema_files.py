"""Schemas of several files, and schemas with something wrong."""

import pytest
from lxml import etree

import rowmill
from rowmill.diagnostics import CompileError, Report
from rowmill.schema.xsd import read_schema


@pytest.fixture
def write(tmp_path):
    def write(name, body, namespace=""):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        target = namespace and f'targetNamespace="{namespace}" xmlns="{namespace}"'
        path.write_text(
            '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:o="urn:other"'
            f" {target}>\n{body}</xs:schema>"
        )
        return path

    return write


def read(path, *schema_dirs):
    report = Report()
    schema = read_schema(path, report, schema_dirs)
    return schema, list(report.diagnostics)


def sequence(*particles):
    return f"<xs:sequence>{''.join(particles)}</xs:sequence>"


def root_with(content):
    return (
        f'<xs:element name="r"><xs:complexType>{content}</xs:complexType></xs:element>'
    )


CODE = '<xs:simpleType name="Code"><xs:restriction base="xs:int"/></xs:simpleType>'
USES_CODE = root_with(sequence('<xs:element name="a" type="o:Code"/>'))


def first_child(schema):
    root, *_ = schema.roots.values()
    child, *_ = root.type.children.values()
    return child.element.type


def test_a_chameleon_takes_each_namespace_that_includes_it(write):
    common = write("sub dir/c.xsd", CODE + '<xs:element name="c" type="Code"/>')
    include = '<xs:include schemaLocation="sub%20dir/c.xsd"/>'
    other = write("other.xsd", include, "urn:other")
    main = write(
        "main.xsd",
        f'{include}<xs:import namespace="urn:other" schemaLocation="other.xsd"/>{USES_CODE}',
        "urn:main",
    )
    etree.XMLSchema(file=str(main))
    schema, found = read(main)
    assert list(schema.roots) == ["{urn:main}r", "{urn:main}c", "{urn:other}c"]
    assert schema.roots["{urn:main}c"].type.name == "{urn:main}Code"
    assert schema.roots["{urn:other}c"].type is first_child(schema)
    assert (schema.files, found) == ((main, common, other), [])


def test_files_may_include_each_other(write):
    write("b.xsd", '<xs:include schemaLocation="./a.xsd"/><xs:element name="b"/>')
    main = write("a.xsd", '<xs:include schemaLocation="b.xsd"/><xs:element name="a"/>')
    schema, found = read(main)
    assert (list(schema.roots), found) == (["a", "b"], [])


def test_redefinitions_build_on_each_other(write):
    def redefine(location, name):
        element = f'<xs:element name="{name}" type="Code"/>'
        return f"""<xs:redefine schemaLocation="{location}">
          <xs:complexType name="T"><xs:complexContent><xs:extension base="T">
            {sequence(element)}
          </xs:extension></xs:complexContent></xs:complexType>
          <xs:group name="g"><xs:sequence>
            <xs:group ref="g"/><xs:element name="g{name}"/>
          </xs:sequence></xs:group>
          <xs:attributeGroup name="G">
            <xs:attributeGroup ref="G"/><xs:attribute name="{name}"/>
          </xs:attributeGroup>
          <xs:simpleType name="Code"><xs:restriction base="Code">
            <xs:totalDigits value="{3 if name == "c" else 5}"/>
          </xs:restriction></xs:simpleType>
        </xs:redefine>"""

    write(
        "a.xsd",
        CODE
        + """<xs:group name="g"><xs:sequence><xs:element name="ga"/></xs:sequence></xs:group>
        <xs:attributeGroup name="G"><xs:attribute name="a"/></xs:attributeGroup>
        <xs:complexType name="T"><xs:group ref="g"/><xs:attributeGroup ref="G"/></xs:complexType>
        <xs:element name="r" type="T"/>""",
    )
    write("b.xsd", redefine("a.xsd", "b"))
    main = write("c.xsd", redefine("b.xsd", "c"))
    document = '<r a="" b="" c=""><ga/><gb/><gc/><b>1</b><c>2</c></r>'
    etree.XMLSchema(file=str(main)).assertValid(etree.fromstring(document))
    schema, found = read(main)
    model = schema.roots["r"].type
    assert list(model.children) == ["ga", "gb", "gc", "b", "c"]
    assert list(model.attributes) == ["a", "b", "c"]
    code = model.children["b"].element.type.text
    assert (code.kind, code.total_digits) == ("integer", 3)
    assert (model.defect, model.derived, found) == ("", (), [])


REMOTE = '<xs:import namespace="urn:other" schemaLocation="https://example.invalid/v1/codes.xsd"/>'


@pytest.mark.parametrize("link", [REMOTE, '<xs:import namespace="urn:other"/>'])
@pytest.mark.parametrize("file", ["codes.xsd", "renamed.xsd", "library/codes.xsd"])
def test_a_remote_location_resolves_locally(write, tmp_path, link, file):
    local = write(file, CODE, "urn:other")
    (tmp_path / "broken.xsd").write_text("not XML")
    main = write("main.xsd", link + USES_CODE)
    schema, found = read(main, tmp_path / "library")
    assert first_child(schema).text.kind == "integer"
    assert (schema.files, found) == ((main, local), [])


def test_a_missing_file_is_named_and_spoils_only_what_needs_it(write):
    write("codes.xsd", CODE, "urn:unrelated")
    schema, [warning] = read(write("main.xsd", REMOTE + USES_CODE))
    assert (warning.severity, warning.place.line) == ("warning", 2)
    assert "codes.xsd" in warning.message and "--schema-dir" in warning.hint
    assert not schema.roots["r"].type.defect
    assert "codes.xsd" in first_child(schema).defect


def test_the_xml_and_xlink_namespaces_need_no_file(write):
    links = """<xs:import namespace="http://www.w3.org/1999/xlink"/>
        <xs:import namespace="http://www.w3.org/XML/1998/namespace"/>"""
    content = """<xs:attribute ref="xml:lang"/><xs:attribute ref="xml:space"/>
        <xs:attribute ref="x:href" xmlns:x="http://www.w3.org/1999/xlink"/>"""
    schema, found = read(write("main.xsd", links + root_with(content)))
    attributes = schema.roots["r"].type.attributes.values()
    assert [(a.name.rpartition("}")[2], a.default) for a in attributes] == [
        ("lang", None),
        ("space", None),
        ("href", None),
    ]
    assert found == []


def extends(base):
    return f'<xs:complexContent><xs:extension base="{base}"/></xs:complexContent>'


def complex_type(content):
    return f'<xs:complexType name="T">{content}</xs:complexType>'


@pytest.mark.parametrize(
    "definition, cause",
    [
        ("", "type T is not defined"),
        (complex_type(extends("Gone")), "type Gone is not defined"),
        (complex_type(extends("p:Gone")), "prefix is not declared"),
        (complex_type(extends("T")), "defined by itself"),
        (complex_type(sequence('<xs:group ref="gone"/>')), "group gone"),
        (complex_type('<xs:attributeGroup ref="gone"/>'), "attributeGroup gone"),
        (
            complex_type('<xs:attribute name="a" type="Cod"/>') + CODE,
            "did you mean Code",
        ),
        (
            '<xs:simpleType name="T"><xs:list itemType="xs:innt"/></xs:simpleType>',
            "xs:innt",
        ),
        ('<xs:simpleType name="T"><xs:restriction/></xs:simpleType>', "not valid XSD"),
        (complex_type(sequence('<xs:elemnt name="a"/>')), "xs:elemnt"),
        (complex_type('<xs:element name="a"/>'), "xs:element"),
        (complex_type(sequence('<xs:element name="a" maxOccurs="many"/>')), "many"),
        (complex_type(sequence('<xs:element type="xs:int"/>')), "name"),
    ],
)
def test_a_defect_marks_only_the_types_that_it_spoils(write, definition, cause):
    children = '<xs:element name="a" type="T"/><xs:element name="b" type="xs:int"/>'
    schema, _ = read(write("main.xsd", root_with(sequence(children)) + definition))
    root = schema.roots["r"].type
    spoiled, sound = (child.element.type for child in root.children.values())
    assert cause in spoiled.defect and "main.xsd:2" in spoiled.defect
    assert (root.defect, sound.defect, sound.text.kind) == ("", "", "integer")


def test_an_undefined_element_spoils_only_itself(write):
    main = write("main.xsd", root_with(sequence('<xs:element ref="gone"/>')))
    schema, [warning] = read(main)
    assert warning.message == "element gone is not defined"
    assert warning.message in first_child(schema).defect


def test_an_invalid_facet_is_only_a_warning(write):
    facet = (
        '<xs:restriction base="xs:int"><xs:maxInclusive value="x"/></xs:restriction>'
    )
    body = f'<xs:element name="r"><xs:simpleType>{facet}</xs:simpleType></xs:element>'
    parser = rowmill.compile(write("main.xsd", body))
    assert parser.read(b"<r>7</r>") == {"r": [(7, 1)]}
    found = parser.diagnostics
    assert [(each.severity, each.place.line) for each in found] == [("warning", 2)]


def restricted(name, base, facet=""):
    restriction = f'<xs:restriction base="{base}">{facet}</xs:restriction>'
    return f'<xs:simpleType name="{name}">{restriction}</xs:simpleType>'


@pytest.mark.parametrize(
    "types",
    [
        [restricted(f"t{n}", f"t{n + 1}" if n < 900 else "xs:int") for n in range(901)],
        [
            restricted(
                "t0", "xs:string", f'<xs:pattern value="{"(" * 900}{")" * 900}"/>'
            )
        ],
    ],
    ids=["derivations", "parentheses"],
)
def test_a_type_that_nests_too_deeply_is_an_error(write, types):
    main = write("main.xsd", '<xs:element name="r" type="t0"/>' + "".join(types))
    with pytest.raises(CompileError, match="recursion depth"):
        rowmill.compile(main, strict=True)


def test_an_ambiguous_content_model_is_read(write):
    twice = '<xs:element name="a" minOccurs="0"/>' * 2
    schema, _ = read(write("main.xsd", root_with(sequence(twice))))
    assert schema.roots["r"].type.children["a"].repeats


def test_a_name_defined_twice_is_a_warning_unless_both_agree(write):
    assert read(write("same.xsd", CODE + CODE))[1] == []
    _, [warning] = read(write("main.xsd", CODE + CODE.replace("xs:int", "xs:date")))
    assert "type Code is defined twice" in warning.message


def test_many_defects_make_few_warnings(write):
    body = "".join(f'<xs:element name="e{n}" type="T{n}"/>' for n in range(50))
    _, found = read(write("main.xsd", body))
    assert len(found) == 6 and "further defects" in found[-1].message


@pytest.mark.parametrize(
    "text, code, line",
    [
        (None, "schema-unreadable", 0),
        ("", "schema-malformed", 1),
        ("<a>\n<b></a>", "schema-malformed", 2),
        ("\n<orders/>", "schema-not-xsd", 2),
    ],
)
def test_a_file_that_is_no_schema_is_refused(tmp_path, text, code, line):
    path = tmp_path / "s.xsd"
    if text is not None:
        path.write_text(text)
    with pytest.raises(CompileError) as caught:
        read(path)
    [found] = caught.value.diagnostics
    assert (found.code, found.place.file, found.place.line) == (code, str(path), line)
