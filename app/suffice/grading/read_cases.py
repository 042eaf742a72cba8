from suffice.grading.inputs import cases_for, read_cases

__all__ = ["cases_for", "read_cases"]
