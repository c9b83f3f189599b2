"""Models that read a timeline of coded visits besides their inputs."""
