"""`verify`. Nothing that it imports knows the engine or the prover."""

import json
import os
from pathlib import Path
from typing import Any

from lbsearch.certificates import checker
from lbsearch.errors import InputError, TooLarge


def verify(certificate: Any) -> dict[str, Any]:
    """Check a certificate, its document or its file. Return the document, or raise `lb.Rejected`."""
    document = getattr(certificate, "document", certificate)
    if isinstance(certificate, str | os.PathLike):
        try:
            document = json.loads(Path(certificate).read_text("utf-8"))
        except OSError as error:
            raise InputError(f"cannot read {certificate}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{certificate} is not JSON: {error}") from None
    if not isinstance(document, dict) or "format" not in document or "laws" not in document:
        raise InputError("this is not a certificate; write one with `lbsearch certify --out FILE`")
    try:
        checker.check(document)
    except checker.TooCostly as error:
        raise TooLarge(f"not checked: {error}; certify at a shorter horizon") from None
    return document
