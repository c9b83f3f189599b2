"""Readers that turn files and charts into model inputs."""
