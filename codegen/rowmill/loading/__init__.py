"""Running a parser into a destination.

A compiler and the inputs go in. The rows go to a destination, and a `Summary` comes out.

    options              `LoadOptions`: the options of the command and of `rowmill.load`
    summary, result      what a load reports; the public part of that, and its JSON file
    storing              `load_into`, the entry: a load with its history and its rejects
    target               where a load writes
    load                 `Load`: takes a sample, and drafts again until that suits
    local                reads the rows into a destination; `spark` has the other runner
    lineage, merge       a merge: traces each row, and keeps the last with each KEY
    memory               a load into memory, for `rowmill.read_table`
    cells                documents in a column, as a source
    digests              finds the inputs whose content is stored already
    input_names          notices of inputs that come again changed, or out of order
    stored_descriptors   finds the earlier loads into the same tables
    rejects              the file of records that were set aside
    empty_sources        `--allow-empty`
    empty_columns        notices of tables and columns that no data filled
    preview              `rowmill preview`
"""
