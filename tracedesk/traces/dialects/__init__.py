"""One module for each family of attribute names.

A dialect's `read(attributes, step)` fills what is still empty in the step, and removes from `attributes`
what it has used. Whatever is left becomes the observation's metadata, so nothing is lost.
"""
