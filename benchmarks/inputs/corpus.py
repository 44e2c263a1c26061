"""Real documents from a folder, with their records repeated to size."""

from dataclasses import dataclass
from pathlib import Path

from ..peers import lxml_corpus as loops
from .files import SMALL_DOCUMENT_BYTES, Shape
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

    def write_small(self, path: Path) -> None:
        """The real document, without as many of its last records as it takes."""
        text = self.document.read_bytes()
        end = text.rindex(self.last) + len(self.last)
        tail = text[end:]
        while end + len(tail) > SMALL_DOCUMENT_BYTES[-1]:
            end = text.rindex(self.last, 0, end - 1) + len(self.last)
        path.write_bytes(text[:end] + tail)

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

TRANSFERS = Table(
    "transfers",
    "CdtTrfTxInf",
    (
        Column("end_to_end", "PmtId/EndToEndId"),
        Column("amount", "Amt/InstdAmt", "decimal", optional=True),
        Column("currency", "Amt/InstdAmt/@Ccy", optional=True),
        Column("creditor", "Cdtr/Nm", optional=True),
    ),
)
BATCHES = Table(
    "batches",
    "Document/CstmrCdtTrfInitn/PmtInf",
    (
        Column("reference", "PmtInfId"),
        Column("due", "ReqdExctnDt", "date"),
        Column("debtor", "Dbtr/Nm", optional=True),
        Column("account", "DbtrAcct/Id/IBAN", optional=True),
    ),
    (TRANSFERS,),
)

INVOICE_LINES = Table(
    "lines",
    "Invoice/InvoiceLine",
    (
        Column("number", "ID"),
        Column("quantity", "InvoicedQuantity", "decimal", optional=True),
        Column("amount", "LineExtensionAmount", "decimal"),
        Column("currency", "LineExtensionAmount/@currencyID"),
        Column("item", "Item/Name", optional=True),
        Column("price", "Price/PriceAmount", "decimal", optional=True),
    ),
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

SUBFIELDS = Table(
    "subfields", "subfield", (Column("code", "@code"), Column("value", "."))
)
CATALOG = Table(
    "catalog",
    "collection/record",
    (Column("leader", "leader"),),
    (Table("fields", "datafield", (Column("tag", "@tag"),), (SUBFIELDS,)),),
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
            name="pain001",
            document=folder / "iso20022-pain001/pain.001.001.03.xml",
            xsd=folder / "iso20022-pain001/xsd/pain.001.001.03.xsd",
            first=b"<PmtInf>",
            last=b"</PmtInf>",
            mapping=(BATCHES,),
            arrow_tables=(BATCHES._replace(children=()),),
            loop=loops.payment_batches,
        ),
        Repeated(
            name="ubl",
            document=folder / "ubl-invoice/Allowance-example.xml",
            xsd=folder / "ubl-invoice/xsd/maindoc/UBL-Invoice-2.1.xsd",
            first=b"<cac:InvoiceLine>",
            last=b"</cac:InvoiceLine>",
            mapping=(INVOICE_LINES,),
            loop=loops.invoice_lines,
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
            name="marc",
            document=folder / "marcxml/loc_general.xml",
            xsd=folder / "marcxml/xsd/MARC21slim.xsd",
            first=b"<marc:record",
            last=b"</marc:record>",
            mapping=(CATALOG,),
            arrow_tables=(CATALOG._replace(children=()),),
            loop=loops.catalog_records,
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
