"""Files and arrays in, datasets out."""
