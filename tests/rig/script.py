"""Scripts: what the model does at each turn. README.md describes the format."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCRIPTS = Path(__file__).parent / "scripts"


def load_script(name: str) -> Json:
    """Read the script of this name in `scripts/`, or else the one at this path."""
    named = SCRIPTS / f"{name}.json"
    script: Json = json.loads((named if named.is_file() else Path(name)).read_bytes())
    return script
