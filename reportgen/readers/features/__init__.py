"""Choosing features when the config names none, and filling their gaps."""
