"""Paths, uploads, folders and archives, as one stream of files."""

from suffice.readers.files import FileSource, Upload, walk

__all__ = ["FileSource", "Upload", "walk"]
