"""Seeded random schemas, descriptors and documents, and the rows that they must give.

Only `engines` imports rowmill. The rest knows the documented behaviour and nothing of
how it is built, which is what makes `oracle` a second opinion.
"""
