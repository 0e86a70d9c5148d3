"""One module for each label syntax.

Each has `find(folder)`, which gives the label files that are in its syntax, and `read(folder,
files)`, which gives their items. Labels meet their pictures by name, and among namesakes by path
(`pairing`), so one reader serves every dataset that shares its syntax.
"""
