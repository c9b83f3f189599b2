"""Who may call the service: keys, tokens and the origins of pages."""
