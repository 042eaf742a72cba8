from suffice.grading.inputs import read_labels

__all__ = ["read_labels"]
