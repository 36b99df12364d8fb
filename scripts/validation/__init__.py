"""Runs the validation cases, and compares them with exact solutions and experiments."""
