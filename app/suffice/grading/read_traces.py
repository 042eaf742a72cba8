from suffice.grading.inputs import TraceFiles

__all__ = ["TraceFiles"]
