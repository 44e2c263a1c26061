"""Text as an input format: from samples or a TEXTLOADFORMAT descriptor to a Plan.

format             what the compiler calls
descriptor         the descriptor as data; settings defines its attributes
descriptor_reader  from a file to that data, and descriptor_writer back to text
drafting/          guesses the records and fields of a sample
splitting          a table's delimiters and quotes, as the runtime takes them
extending          adds a new draft's columns to a stored descriptor
plan               the Plan
"""
