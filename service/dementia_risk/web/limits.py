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
WAITING_LOG_LINES = 10_000
# Batches and tables have one set of these, and requests about one patient have another.
UPLOAD_REQUESTS = 256  # whose large bodies are still arriving
HELD_BYTES = 256 * MB  # of large bodies
COMPUTE_AT_ONCE, COMPUTE_REQUESTS = 2, 64
FETCH_AT_ONCE, FETCH_REQUESTS = 16, 32

# The memory that requests may reserve to work in, and the part of it that batches and tables may have.
WORK_BYTES = 2048 * MB
BATCH_WORK_BYTES = 1536 * MB
WORK_WAIT_SECONDS = 60
# What a request reserves. Each is a little over the most that was measured.
WORK_PER_BYTE = 8  # of a body or a fetched page
WORK_PER_JSON_PART = 260
WORK_PER_BATCH = 16 * MB  # for the part of its answer that is on its way
WORK_PER_FILE = 700 * MB  # at least, while it is read, since a small file may be a large one compressed
WORK_PER_FILE_BYTE = 24
WORK_PER_UNZIPPED_BYTE = 6  # of a workbook
WORK_PER_ROW = 1 * KB  # of a table that has been read, besides its cells
