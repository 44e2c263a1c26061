"""Descriptors and schemas that rowmill writes itself."""
