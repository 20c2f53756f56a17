from reportgen.inspection import inspect_inputs

__all__ = ["inspect_inputs"]
