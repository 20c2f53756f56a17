"""The features of a fitted model whose config names none."""
