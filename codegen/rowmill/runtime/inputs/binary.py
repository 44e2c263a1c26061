"""Files that are no XML, JSON or text, known by their first bytes so that errors name them."""

import re
from collections.abc import Collection
from functools import cache

UNPACK_IT = "only gzip, bzip2, xz, zip and tar are read, so unpack it first"
SAVE_AS_CSV = "save each sheet as CSV"
NO_TEXT_FORMAT = "not XML, JSON or text"
TAKE_OUT_CONTENT = "take out its content first: openssl cms -verify -noverify -in FILE"
PKCS7_TYPE = rb"\x30(?:\x80|[\x81-\x84].{1,4})\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"
BINARY_FORMATS = {
    PKCS7_TYPE + rb"\x02": f"signed PKCS#7; {TAKE_OUT_CONTENT} -inform DER",
    PKCS7_TYPE: "PKCS#7, perhaps encrypted; decrypt it first: openssl cms -decrypt",
    rb"-----BEGIN (?:PKCS7|CMS)-----": f"PKCS#7; {TAKE_OUT_CONTENT} -inform PEM",
    rb"MI(?:AGCSqGSIb3DQEH|I...YJKoZIhvcNAQc|M....GCSqGSIb3DQEH)": (
        f"PKCS#7 in base64; decode it, and {TAKE_OUT_CONTENT} -inform DER"
    ),
    rb"%PDF-[0-9]\.": "a PDF; if it has XML attached, save that first (pdfdetach -saveall)",
    rb"7z\xbc\xaf\x27\x1c": f"a 7z archive; {UNPACK_IT}",
    rb"Rar!\x1a\x07": f"a RAR archive; {UNPACK_IT}",
    rb"\x28\xb5\x2f\xfd": f"compressed with zstd; {UNPACK_IT}",
    rb"\x04\x22\x4d\x18": f"compressed with LZ4; {UNPACK_IT}",
    rb"\xd0\xcf\x11\xe0": f"an Office file such as xls; if it is a workbook, {SAVE_AS_CSV}",
    rb"PAR1\x15|SQLite format 3\0|.{8}DUCK.\0{7}": f"Parquet or a database, {NO_TEXT_FORMAT}",
    rb"ARROW1\0|Obj\x01": f"an Arrow or Avro file, {NO_TEXT_FORMAT}",
    rb"\x89PNG|\xff\xd8\xff[\xdb-\xee]|GIF8[79]a.{0,8}\0": f"an image, {NO_TEXT_FORMAT}",
    rb"bplist00[\x80-\xff]": "a binary property list; convert it first: plutil -convert xml1",
}
# By a member that each of these zip files has.
OFFICE_FORMATS = {
    "xl/workbook.xml": f"an Excel workbook (xlsx); {SAVE_AS_CSV}",
    "xl/workbook.bin": f"an Excel workbook (xlsb); {SAVE_AS_CSV}",
    "word/document.xml": "a Word document (docx); to read its XML, unzip it first",
    "ppt/presentation.xml": "a presentation (pptx); to read its XML, unzip it first",
}


@cache
def binary_openings() -> re.Pattern[bytes]:
    return re.compile(b"|".join(b"(%b)" % each for each in BINARY_FORMATS), re.DOTALL)


def refuse_binary(opening: bytes) -> None:
    if not opening.startswith(b"<") and (found := binary_openings().match(opening)):
        descriptions = ["", *BINARY_FORMATS.values()]
        raise ValueError(f"it is {descriptions[found.lastindex or 0]}")


def refuse_office_file(members: Collection[str]) -> None:
    for member, description in OFFICE_FORMATS.items():
        if member in members and "[Content_Types].xml" in members:
            raise ValueError(f"it is {description}")
    if {"mimetype", "content.xml", "META-INF/manifest.xml"}.issubset(members):
        raise ValueError(
            f"it is an OpenDocument file; if it is a workbook, {SAVE_AS_CSV}"
        )
