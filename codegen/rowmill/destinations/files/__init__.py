"""Folders of Parquet, CSV or JSON Lines files, and Excel workbooks.

folder           a file for each table, in any format that is a `TableFile`
parquet, text    those formats
parquet_append   Parquet files written anew with more rows
parquet_merge    which of their stored rows a merge leaves out
history          the record of loads, beside the tables or in a Parquet file
store            Parquet in an object store; store_folder changes the objects there
workbook         Excel
"""
