"""Every limit of the service. docs/operations.md lists them, and a test keeps the two in step."""

KB = 1024
MB = 1024 * KB

HEADER_BYTES = 64 * KB
RECORD_BYTES = 1 * MB
UPLOAD_BYTES = 64 * MB  # a batch, a Bundle or a hook call
JSON_DEPTH = 64
# Brackets and commas. Bytes alone do not bound memory: `[],` takes 3 bytes to send and 64 to hold.
JSON_PARTS = 4_000_000
BATCH_RECORDS = 100_000
ID_CHARACTERS = 256
FEEDBACK_ITEMS = 1_000
FORM_PARTS = 10

FETCH_PAGES = 100
FETCH_BYTES = 64 * MB
FETCH_REDIRECTS = 3

# The rest are for each worker.
INLINE_BYTES = 64 * KB  # a larger body is read only once its caller is known, and handled in a thread
OPEN_REQUESTS = 2_000
HELD_BYTES = 256 * MB  # of large bodies
UPLOAD_REQUESTS = 256  # whose large bodies are still arriving
COMPUTE_AT_ONCE, COMPUTE_REQUESTS = 2, 64
FETCH_AT_ONCE, FETCH_REQUESTS = 16, 32
