"""The one reader of tables, for scoring, training and uploads."""

from dementia_risk.records.tables.opening import File, open_table, read_described_table, read_table
from dementia_risk.records.tables.table import SheetNeeded, Table

__all__ = ["File", "SheetNeeded", "Table", "open_table", "read_described_table", "read_table"]
