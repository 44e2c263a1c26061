"""The lxml peer for the real documents, written as in `lxml_shapes`."""

from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import count
from typing import Any

from .lxml_shapes import Rows, Schema, Source, records

CAMT = "{urn:iso:std:iso:20022:tech:xsd:camt.053.001.02}"
PAIN = "{urn:iso:std:iso:20022:tech:xsd:pain.001.001.03}"
UBL_BASIC = "{urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2}"
UBL_AGGREGATE = (
    "{urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2}"
)
MARC = "{http://www.loc.gov/MARC21/slim}"
NPORT = "{http://www.sec.gov/edgar/nport}"
WIKI = "{http://www.mediawiki.org/xml/export-0.8/}"


@cache
def _tags(namespace: str, names: str) -> list[str]:
    return [namespace + name for name in names.split()]


def _text(element: Any, *steps: str) -> Any:
    """As `findtext`, from an element that may be missing, and quicker."""
    if element is None:
        return None
    for step in steps:
        for child in element:
            if child.tag == step:
                element = child
                break
        else:
            return None
    return element.text or ""


def entries(source: Source, schema: Schema) -> Rows:
    ntry, ntry_ref, amt, side, sts, val_dt, dt = _tags(
        CAMT, "Ntry NtryRef Amt CdtDbtInd Sts ValDt Dt"
    )
    tx_dtls, refs, bank_ref, end_to_end = _tags(
        CAMT, "TxDtls Refs AcctSvcrRef EndToEndId"
    )
    amt_dtls, tx_amt, parties, cdtr, nm = _tags(CAMT, "AmtDtls TxAmt RltdPties Cdtr Nm")
    transaction_keys = count(1)
    for key, entry in enumerate(records(source, schema, ntry), 1):
        part = {child.tag: child for child in entry}
        day = _text(part.get(val_dt), dt)
        yield "entries", (
            _text(part.get(ntry_ref)),
            Decimal(part[amt].text),
            part[amt].get("Ccy"),
            part[side].text,
            part[sts].text,
            date.fromisoformat(day) if day else None,
            key,
        )
        for transaction in entry.iter(tx_dtls):
            part = {child.tag: child for child in transaction}
            amount = _text(part.get(amt_dtls), tx_amt, amt)
            yield "transactions", (
                _text(part.get(refs), bank_ref),
                _text(part.get(refs), end_to_end),
                Decimal(amount) if amount else None,
                _text(part.get(parties), cdtr, nm),
                next(transaction_keys),
                key,
            )


def payment_batches(source: Source, schema: Schema) -> Rows:
    pmt_inf, pmt_inf_id, due, dbtr, dbtr_acct, id, iban, nm = _tags(
        PAIN, "PmtInf PmtInfId ReqdExctnDt Dbtr DbtrAcct Id IBAN Nm"
    )
    transfer_tag, pmt_id, end_to_end, amt, cdtr = _tags(
        PAIN, "CdtTrfTxInf PmtId EndToEndId Amt Cdtr"
    )
    [instd_amt], transfer_keys = _tags(PAIN, "InstdAmt"), count(1)
    for key, batch in enumerate(records(source, schema, pmt_inf), 1):
        part = {child.tag: child for child in batch}
        yield "batches", (
            part[pmt_inf_id].text,
            date.fromisoformat(part[due].text),
            _text(part[dbtr], nm),
            _text(part[dbtr_acct], id, iban),
            key,
        )
        for transfer in batch.iterchildren(transfer_tag):
            part = {child.tag: child for child in transfer}
            amount = part[amt][0]  # the one child of a choice
            is_instructed = amount.tag == instd_amt
            yield "transfers", (
                _text(part[pmt_id], end_to_end),
                Decimal(amount.text) if is_instructed else None,
                amount.get("Ccy"),
                _text(part.get(cdtr), nm),
                next(transfer_keys),
                key,
            )


def invoice_lines(source: Source, schema: Schema) -> Rows:
    line_tag, item, price = _tags(UBL_AGGREGATE, "InvoiceLine Item Price")
    id, quantity, amount, name, price_amount = _tags(
        UBL_BASIC, "ID InvoicedQuantity LineExtensionAmount Name PriceAmount"
    )
    for key, line in enumerate(records(source, schema, line_tag), 1):
        part = {child.tag: child for child in line}
        units, each = _text(part.get(quantity)), _text(part.get(price), price_amount)
        yield "lines", (
            part[id].text,
            Decimal(units) if units else None,
            Decimal(part[amount].text),
            part[amount].get("currencyID"),
            _text(part[item], name),
            Decimal(each) if each else None,
            key,
        )


def holdings(source: Source, schema: Schema) -> Rows:
    wanted = _tags(NPORT, "name cusip balance curCd valUSD pctVal assetCat invCountry")
    name, cusip, balance, currency, value, share, category, country = wanted
    for key, holding in enumerate(records(source, schema, f"{NPORT}invstOrSec"), 1):
        text = {child.tag: child.text or "" for child in holding.iterchildren(*wanted)}
        yield "holdings", (
            text[name],
            text[cusip],
            Decimal(text[balance]),
            text.get(currency),
            Decimal(text[value]),
            Decimal(text[share]),
            text.get(category),
            text.get(country),
            key,
        )


def pages(source: Source, schema: Schema) -> Rows:
    page_tag, title, ns, id, revision_tag = _tags(WIKI, "page title ns id revision")
    saved, contributor, username, comment, body = _tags(
        WIKI, "timestamp contributor username comment text"
    )
    revision_keys = count(1)
    for key, page in enumerate(records(source, schema, page_tag), 1):
        text = {child.tag: child.text or "" for child in page}
        yield "pages", (text[title], int(text[ns]), int(text[id]), key)
        for revision in page.iterchildren(revision_tag):
            part = {child.tag: child for child in revision}
            yield "revisions", (
                int(part[id].text),
                datetime.fromisoformat(part[saved].text),
                _text(part[contributor], username),
                _text(part.get(comment)),
                part[body].text or "",
                next(revision_keys),
                key,
            )


def citations(source: Source, schema: Schema) -> Rows:
    author_keys, heading_keys = count(1), count(1)
    for key, record in enumerate(records(source, schema, "PubmedArticle"), 1):
        citation = next(record.iterchildren("MedlineCitation"))
        part = {child.tag: child for child in citation}
        article = {child.tag: child for child in part["Article"]}
        yield "citations", (
            int(part["PMID"].text),
            citation.get("Status"),
            _text(article["Journal"], "Title"),
            _text(article["ArticleTitle"]),
            key,
        )
        for author in article.get("AuthorList", ()):
            names = _text(author, "LastName"), _text(author, "ForeName")
            yield "authors", (*names, next(author_keys), key)
        for heading in part.get("MeshHeadingList", ()):
            term = heading[0]  # the DTD puts it first
            yield "headings", (term.text or "", term.get("UI"), next(heading_keys), key)


def catalog_records(source: Source, schema: Schema) -> Rows:
    record_tag, leader, datafield = _tags(MARC, "record leader datafield")
    field_keys, subfield_keys = count(1), count(1)
    for key, record in enumerate(records(source, schema, record_tag), 1):
        yield "catalog", (_text(record, leader), key)
        for field in record.iterchildren(datafield):
            field_key = next(field_keys)
            yield "fields", (field.get("tag"), field_key, key)
            for subfield in field:
                values = subfield.get("code"), subfield.text or ""
                yield "subfields", (*values, next(subfield_keys), field_key)


def map_features(source: Source, schema: Schema) -> Rows:
    nodes, node_tags, ways, way_nodes, way_tags = (count(1) for _ in range(5))
    for feature in records(source, schema, "node", "way"):
        get = feature.get
        saved = datetime.fromisoformat(get("timestamp"))
        edit = int(get("id")), int(get("version")), saved, get("user")
        if feature.tag == "node":
            key = next(nodes)
            yield "nodes", (*edit, float(get("lat")), float(get("lon")), key)
            for tag in feature:
                yield "node_tags", (tag.get("k"), tag.get("v"), next(node_tags), key)
            continue
        key = next(ways)
        yield "ways", (*edit, key)
        for child in feature:
            if child.tag == "nd":
                yield "way_nodes", (int(child.get("ref")), next(way_nodes), key)
            else:
                yield "way_tags", (child.get("k"), child.get("v"), next(way_tags), key)
