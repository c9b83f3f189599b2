"""The bundled model folders."""
