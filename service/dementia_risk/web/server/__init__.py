"""Runs the Flask app under gunicorn, on event-loop workers."""
