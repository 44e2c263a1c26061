"""JSON as an input format: from samples or a JSONLOADFORMAT descriptor to a Plan.

It uses XML's descriptor model and table planning, with keys where XML has element names.

    format      what the compiler calls
    descriptor  the attributes of JSONLOADFORMAT, and paths of keys
    shapes      what sample JSON holds at each path
    samples     reads the samples into those
    draft       a descriptor from samples
    picking     a descriptor from `--row` and `--column`
    expand      the names and columns that a user's descriptor leaves out
    plan        what JSON does its own way in planning, such as its states
"""
