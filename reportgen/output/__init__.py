"""HTML, PDF, CSV, ELN archives and run folders."""
