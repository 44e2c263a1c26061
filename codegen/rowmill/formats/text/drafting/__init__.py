"""Guesses how a text is divided into records and fields, and drafts a table from that.

splits     the likely ways to divide it, best first
known      formats that identify themselves, such as OFX and BibTeX
delimited  CSV and its relatives
trials     tries one way on the start of the text
survey     the fields of all the samples, and their columns
"""
