"""Cases and traces to scores.

inputs/    reads files of cases, traces and labels
subjects   joins each trace to its case
rules/     checks it
labels     finds what people said of it
judge/     asks a model about it
grader     ranks those three, and enters the result in the ledger
"""
