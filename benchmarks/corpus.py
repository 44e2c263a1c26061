"""Real documents from a folder, with their records repeated to size."""

from dataclasses import dataclass
from pathlib import Path

from . import corpus_loops as loops
from .inputs import Shape
from .mapping import Column, Table, Tables


@dataclass(frozen=True, kw_only=True)
class Repeated(Shape):
    document: Path
    xsd: Path | None = None
    first: bytes  # how the first record starts
    last: bytes  # how the last one ends
    mapping: Tables
    spells_types: bool = True

    def tables(self) -> Tables:
        return self.mapping

    def schema(self, folder: Path) -> Path | None:
        return self.xsd

    def write(self, path: Path, size: int) -> int:
        text = self.document.read_bytes()
        start, end = text.index(self.first), text.rindex(self.last) + len(self.last)
        with path.open("wb") as file:
            written = file.write(text[:end])
            while written < size:
                written += file.write(text[start:end])
            return written + file.write(text[end:])


TRANSACTIONS = Table(
    "transactions",
    "NtryDtls/TxDtls",
    (
        Column("bank_reference", "Refs/AcctSvcrRef", optional=True),
        Column("end_to_end", "Refs/EndToEndId", optional=True),
        Column("amount", "AmtDtls/TxAmt/Amt", "decimal", optional=True),
        Column("creditor", "RltdPties/Cdtr/Nm", optional=True),
    ),
)
ENTRIES = Table(
    "entries",
    "Document/BkToCstmrStmt/Stmt/Ntry",
    (
        Column("reference", "NtryRef", optional=True),
        Column("amount", "Amt", "decimal"),
        Column("currency", "Amt/@Ccy"),
        Column("side", "CdtDbtInd"),
        Column("status", "Sts"),
        Column("value_date", "ValDt/Dt", "date", optional=True),
    ),
    (TRANSACTIONS,),
)

HOLDINGS = Table(
    "holdings",
    "edgarSubmission/formData/invstOrSecs/invstOrSec",
    (
        Column("name", "name"),
        Column("cusip", "cusip"),
        Column("balance", "balance", "decimal"),
        Column("currency", "curCd", optional=True),
        Column("value", "valUSD", "decimal"),
        Column("share", "pctVal", "decimal"),
        Column("category", "assetCat", optional=True),
        Column("country", "invCountry", optional=True),
    ),
)

REVISIONS = Table(
    "revisions",
    "revision",
    (
        Column("number", "id", "integer"),
        Column("saved", "timestamp", "datetime"),
        Column("author", "contributor/username", optional=True),
        Column("comment", "comment", optional=True),
        Column("text", "text"),
    ),
)
PAGES = Table(
    "pages",
    "mediawiki/page",
    (
        Column("title", "title"),
        Column("namespace", "ns", "integer"),
        Column("number", "id", "integer"),
    ),
    (REVISIONS,),
)

AUTHORS = Table(
    "authors",
    "MedlineCitation/Article/AuthorList/Author",
    (
        Column("last_name", "LastName", optional=True),
        Column("fore_name", "ForeName", optional=True),
    ),
)
HEADINGS = Table(
    "headings",
    "MedlineCitation/MeshHeadingList/MeshHeading",
    (Column("term", "DescriptorName"), Column("code", "DescriptorName/@UI")),
)
CITATIONS = Table(
    "citations",
    "PubmedArticleSet/PubmedArticle",
    (
        Column("pmid", "MedlineCitation/PMID", "integer"),
        Column("status", "MedlineCitation/@Status"),
        Column("journal", "MedlineCitation/Article/Journal/Title"),
        Column("title", "MedlineCitation/Article/ArticleTitle"),
    ),
    (AUTHORS, HEADINGS),
)

TAG = (Column("key", "@k"), Column("value", "@v"))
EDIT = (
    Column("number", "@id", "integer"),
    Column("version", "@version", "integer"),
    Column("saved", "@timestamp", "datetime"),
    Column("user", "@user", optional=True),
)
NODES = Table(
    "nodes",
    "osm/node",
    (*EDIT, Column("lat", "@lat", "double"), Column("lon", "@lon", "double")),
    (Table("node_tags", "tag", TAG),),
)
WAYS = Table(
    "ways",
    "osm/way",
    EDIT,
    (
        Table("way_nodes", "nd", (Column("node", "@ref", "integer"),)),
        Table("way_tags", "tag", TAG),
    ),
)


def corpus_shapes(folder: Path) -> tuple[Repeated, ...]:
    return (
        Repeated(
            name="camt053",
            document=folder / "iso20022-camt053/camt_053_us_v2_sample.xml",
            xsd=folder / "iso20022-camt053/xsd/camt.053.001.02.xsd",
            first=b"<Ntry>",
            last=b"</Ntry>",
            mapping=(ENTRIES,),
            loop=loops.entries,
        ),
        Repeated(
            name="nport",
            document=folder / "sec-nport/N-PORT_Sample_5.xml",
            xsd=folder / "sec-nport/xsd/eis_NPORT_Filer.xsd",
            first=b"<invstOrSec>",
            last=b"</invstOrSec>",
            mapping=(HOLDINGS,),
            loop=loops.holdings,
        ),
        Repeated(
            name="mediawiki",
            document=folder / "mediawiki/itwiki-0.8.xml",
            xsd=folder / "mediawiki/xsd/export-0.8.xsd",
            first=b"<page>",
            last=b"</page>",
            mapping=(PAGES,),
            arrow_tables=(REVISIONS._replace(path="mediawiki/page/revision"),),
            loop=loops.pages,
            is_valid=False,  # its XSD wants each id once
        ),
        Repeated(
            name="pubmed",
            document=folder / "noxsd-pubmed/pubmedsample18n0001.xml",
            first=b"<PubmedArticle>",
            last=b"</PubmedArticle>",
            mapping=(CITATIONS,),
            loop=loops.citations,
            is_valid=False,
        ),
        Repeated(
            name="osm",
            document=folder / "noxsd-osm/WaterlooCityCentre.osm",
            first=b"<node ",
            last=b"</relation>",
            mapping=(NODES, WAYS),
            arrow_tables=(NODES._replace(children=()),),
            loop=loops.map_features,
            is_valid=False,
        ),
    )
