"""Guesses how a text is divided into records and fields, and drafts a table from that.

splits     the likely ways to divide it, best first
known      formats that identify themselves, such as OFX and BibTeX
ofx        the tables of an OFX file
delimited  CSV and its relatives
headers    their headers, titles and footers
trials     tries one way on the start of the text
survey     the fields of all the samples, and their columns
"""
