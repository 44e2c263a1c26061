"""Draws a Plan's tables for people.

`page.py` makes an HTML page, and `mermaid.py` a diagram. `annotations.py` finds what
the schema says about each table and column.
"""
