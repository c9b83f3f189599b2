"""Runs the benchmarks and writes their tables into docs/speed.md: python -m bench [NAME...]"""

import compileall
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/speed.md"
# The page is the list of benchmarks: each table lies between <!-- NAME ARGUMENTS --> and <!-- end -->.
TABLE = re.compile(r"^<!-- (\w+)(.*?) -->\n(?s:.*?)<!-- end -->$", re.M)


def main(wanted):
    benchmarks = dict(TABLE.findall(PAGE.read_text()))
    if unknown := set(wanted) - benchmarks.keys():
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are {', '.join(benchmarks)}.")
    # pip has done this for the peers, and does it for us in any but an editable install.
    for source in ("service", "training"):
        compileall.compile_dir(ROOT / source, quiet=1)
    for name in wanted or benchmarks:
        command = [sys.executable, "-m", f"bench.{name}", *benchmarks[name].split()]
        printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(printed, flush=True)
        page = PAGE.read_text()
        (old,) = (table for table in TABLE.finditer(page) if table[1] == name)
        PAGE.write_text(page.replace(old[0], f"<!-- {name}{old[2]} -->\n\n{printed.strip()}\n\n<!-- end -->"))


if __name__ == "__main__":
    main(sys.argv[1:])
