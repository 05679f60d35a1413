"""One module for each family of attribute names.

A dialect is tried on a span with an attribute whose name, up to its first dot, is among its `PREFIXES`.
Its `read(span, step)` fills what is still empty in the step, and removes from the span's attributes what it has used.
Whatever is left becomes the observation's metadata, so nothing is lost.
"""
