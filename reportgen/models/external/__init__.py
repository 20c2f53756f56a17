"""Models of other libraries, and the user's own objects and functions."""
