"""Run the command line, in this process or in a subprocess. Either uses the shared Prefect server."""

import contextvars
import io
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

import pytest

from mediastance.app.cli import main

COMMAND = [sys.executable, "-m", "mediastance.app"]


def run_cli(*arguments, cwd=None, fails=False):
    """Run a command in this process, check its exit status, and return its stdout followed by its stderr."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with chdir(cwd or "."), redirect_stdout(stdout), redirect_stderr(stderr), pytest.raises(SystemExit) as exit_info:
        contextvars.copy_context().run(main, list(map(str, arguments)))
    # The interpreter prints an exit status that is a message.
    status = exit_info.value.code
    output = stdout.getvalue() + stderr.getvalue() + (f"{status}\n" if isinstance(status, str) else "")
    assert bool(status) == fails, output
    return output


def run_cli_subprocess(*arguments, cwd=None, fails=False, env=None):
    """Like `run_cli`, for tests of imports, signals and the environment."""
    command = [*COMMAND, *map(str, arguments)]
    process = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=400)
    assert "Traceback" not in process.stderr, process.stderr
    assert bool(process.returncode) == fails, process.stdout + process.stderr
    return process.stdout + process.stderr
