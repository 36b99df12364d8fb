"""Running commands as a user's shell would, and the examples in the manual."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def sh(script, folder, *, path=None, **variables):
    """`path` goes before the rest of PATH."""
    folder.mkdir(exist_ok=True)
    env = os.environ | {name: str(value) for name, value in variables.items()}
    env["PATH"] = f"{path}:{env['PATH']}" if path else env["PATH"]
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def follow(page, folder, path, skipped=0):
    """Runs a page's shell blocks, and then its Python ones as one program."""
    folder.mkdir()
    (folder / "page.py").write_text("\n".join(blocks(page, "python")))
    return sh("\n".join([*blocks(page, "sh")[skipped:], "python page.py"]), folder, path=path)
