"""Files, frames and arrays in, datasets out."""
