from dementia_risk.cli import main

main(prog_name="dementia-risk")
