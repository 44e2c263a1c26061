"""Turns rows into one XML document that is valid against its schema.

In come a `WritePlan` (write_plan.py; `rowmill.writer` makes it from a descriptor) and
flat rows, records, or the tables that `load` made. Out go the document's bytes, or a
`WriteError` and no bytes at all. Rows travel in batches, by column, and the document is
built from the inside out: a row becomes XML text before the element around it does.

One flat row, `{"number": 1001, "sku": "A-1", "quantity": 2}`, for a table `orders` with
a child table `lines`, goes like this:

1. `recognized` (given_records.py) finds that it is no record, and `DocumentWriter.write`
   (writer.py) runs the steps below.
2. `InputConverter` (input_rows.py) matches the row's columns with the plan's, and
   spelling.py spells each value as XSD does, so 2 becomes "2". The batch is now a
   `Cells` (cells.py).
3. `Grouper` (grouping.py) finds that the row is a line of the order 1001.
   seen_groups.py refuses an order that comes back after another one, and regrouping.py
   then sorts the rows and starts again, if the caller allows it. For tables, `Joiner`
   (joining.py) does this step, by their keys. flattening.py makes such tables of records.
4. `Renderer.rows` (rendering.py) fills the `ElementTemplate` of `lines`, which gives
   `<line><sku>A-1</sku><quantity>2</quantity></line>`, held as `Pieces` (pieces.py).
   For each element, declarations.py finds its declaration in the schema,
   element_batch.py writes its attributes and text, value_checks.py validates and
   escapes those, and child_order.py checks the order of its children (order_search.py
   looks for a valid one). fragments.py checks a value that is XML already.
5. The text waits in `RenderedRows` (rendered_rows.py) until the order 1001 has all of
   its lines. It then becomes a cell of the order's row, which goes through step 4 in
   its turn, and so on up to the root element. Long texts wait on disk (scratch.py).
6. `DocumentWriter.write_document` encodes the root's text and writes it out.
"""
