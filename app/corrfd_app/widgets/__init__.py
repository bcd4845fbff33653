"""Thin views of the models."""
