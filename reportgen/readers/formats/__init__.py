"""Files in, tables of cells out."""
