"""Every sentence about a model, made from its numbers."""
