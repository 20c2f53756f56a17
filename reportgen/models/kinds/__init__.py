"""The kinds of model that a config can name: one file each, listed in catalogue.py."""
