"""Numbers in; sentences, figures, pages and files out."""
