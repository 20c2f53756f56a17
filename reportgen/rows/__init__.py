"""A user's rows once they are read: observations, splits, regions and their encoding."""
