import sys

from . import statement, theorem
from .refusals import Oversize, Refusal

if len(sys.argv) != 2:
    sys.exit("Give one file, which `lbsearch prove --out FILE` wrote.")
try:
    print(statement.text(theorem.check(theorem.load(sys.argv[1]))))
except (Refusal, OSError, ValueError, RecursionError) as error:
    sys.exit(f"{'Not checked' if isinstance(error, Oversize | OSError) else 'Rejected'}: {error}")
