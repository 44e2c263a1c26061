"""A generated module's command line, and the files that it and `rowmill load` write.

script        the command line
cells         values as text; formulas: CSV text that a spreadsheet would run
folders       files that appear together or not at all
stages        the hidden folders in which they are prepared
permissions   what a file that is written anew keeps of the old one
"""
