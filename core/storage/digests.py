"""Content digests, which name stored artifacts and key caches."""

import hashlib
import json


def compute_digest(*parts: object) -> str:
    """Return 20 hexadecimal digits that identify JSON-like `parts`, identically on every machine.

    Pass explicit lists and dicts. A dumped model or dataclass would make the digest depend on its field names.
    """
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:20]


def compute_versioned_digest(version: int, *parts: object) -> str:
    """Return a digest that also changes with `version`, so that raising the version invalidates what is stored."""
    # Workspaces hold version 1 digests that were computed without a version number.
    return compute_digest(*parts) if version == 1 else compute_digest({"version": version}, *parts)
