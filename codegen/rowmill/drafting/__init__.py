"""Descriptors and schemas that rowmill writes itself.

In come a schema, sample documents, or both. Out comes a `Descriptor` in which every table
and column is listed and named, which is what planning needs.

    samples         reads sample XML into a tree of paths, with counts
    trailers        the end of a large file, which is sampled with its start
    exact           the regexes of the texts that each inferred type takes
    readings        the ways to read a text as a number, a boolean or a date
    spellings       the type of a column from its values, for every format
    inference       a schema from samples; xsd_writer prints it
    versions        the same for samples whose roots differ only in their namespace
    envelopes       takes samples out of their envelopes
    roots           which global elements a draft starts from
    children, tree  the draft tree: what can stand below an element; a recursive
                    type points back to its first occurrence
    draft_table     column, list or child table: the rule that JSON shares
    columns, tables the columns of one element, and the tables of a draft tree
    record_element  where the element that --record-unit names is in that tree
    draft           a whole descriptor, when the user gave none
    expand          the names and columns that a user's descriptor leaves out
    namespaces      the namespaces of a descriptor's names, when there is no schema
    graphs          a depth-first walk that several of these use
    drift           makes text of a drafted column whose data breaks the schema's type
"""
