from lbsearch.cli import main

main(prog_name="lbsearch")
