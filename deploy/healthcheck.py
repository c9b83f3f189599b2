"""The image's health check: exits 0 when the service in this container is ready."""

import http.client
import os
import ssl
import sys

port = int(os.environ.get("DEMENTIA_RISK_PORT") or 8000)
if os.environ.get("DEMENTIA_RISK_TLS_CERT"):
    # The certificate is for the public name, not for loopback.
    connection = http.client.HTTPSConnection(
        "127.0.0.1", port, timeout=4, context=ssl._create_unverified_context()
    )
else:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=4)
connection.request("GET", "/readyz")
sys.exit(connection.getresponse().status != 200)
