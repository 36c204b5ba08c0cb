"""How an index lies on disk: segments that never change, and the places of its items in them.

An update adds a segment and replaces one small file. So a kill leaves the old index or the new,
a reader needs no lock, and every file can have a digest.
"""
