from suffice.grading.inputs import Document, Records, read_document

__all__ = ["Document", "Records", "read_document"]
