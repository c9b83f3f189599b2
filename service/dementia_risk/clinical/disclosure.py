"""What reports, summary pages and graphs may reveal, since all of them get passed around."""

# No figure describes fewer people than this: it would be noise, and might identify them.
SMALLEST_GROUP = 10
