"""Users' cases, traces, labels and rules, in each form that they can be given."""

from suffice.grading.inputs.cases import cases_for, read_cases
from suffice.grading.inputs.labels import read_labels
from suffice.grading.inputs.sources import Document, Records, read_document, sources_of
from suffice.grading.inputs.traces import TraceFiles

__all__ = [
    "Document",
    "Records",
    "TraceFiles",
    "cases_for",
    "read_cases",
    "read_document",
    "read_labels",
    "sources_of",
]
