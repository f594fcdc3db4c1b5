"""Every writing command, killed at random moments, then run twice at once, and compared with an uninterrupted run.

python benchmarks/kills.py [SEED [SMALL_DISK]]

SMALL_DISK is an empty file system of about 200 MB. The disturbed workspace goes there, and each command also runs once
with the disk full.
"""

import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from common import get_tiny_model, read_data_rows, read_police_rows, run_command, unpack_archive, write_rows

from mediastance.app import api
from mediastance.core.workspace import Workspace
from mediastance.tasks.results.status import get_status

KILLS_PER_COMMAND = 3


def list_commands(directory):
    transcripts = unpack_archive("transcripts")
    index = write_rows(transcripts / "some.csv", read_data_rows(transcripts / "index.csv")[::5])
    labels = write_rows(directory / "labels.csv", read_police_rows("pool")[:300])
    return [
        ["import", index],
        ["labels", "import", labels],
        ["labels", "next", "--out", "batch.xlsx"],
        ["train"],
        ["distil"],
        ["analyse"],
        ["score", labels, "--out", "scores.csv"],
        ["export", "ratios", "--out", "ratios.csv"],
        ["freeze"],
    ]


def create_workspace(directory):
    path = Workspace.create(directory, str(get_tiny_model())).root / "study.toml"
    text = path.read_text().replace("# starter_labels", "starter_labels")
    path.write_text(text.replace("[distillation]", f'[distillation]\nstudent = "{get_tiny_model()}"'))
    return directory


def start_command(arguments, directory):
    command_line = [sys.executable, "-m", "mediastance.app", *map(str, arguments)]
    return subprocess.Popen(command_line, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def run_with_full_disk(arguments, directory, free_bytes):
    filler = directory.parent / "filler"
    filler.write_bytes(bytes(max(0, shutil.disk_usage(directory).free - free_bytes)))
    errors = start_command(arguments, directory).communicate()[1]
    filler.unlink()
    print(f"  with {free_bytes:,} bytes free: {errors.splitlines()[-1:]}, and {errors.count('Traceback')} tracebacks")


def read_outcome(directory):
    labels = Workspace.open(directory).labels
    files = [(directory / name).read_bytes() for name in ("scores.csv", "ratios.csv")]
    frozen = {str(api.load(path).ratios.rows()) for path in (directory / "frozen").glob("*.zip")}
    return labels.read_answers().rows(), labels.read_draws().rows(), files, frozen


def main(seed=0, disk=None):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as temporary_path, tempfile.TemporaryDirectory(dir=disk) as disk_path:
        baseline, disturbed = (
            create_workspace(Path(temporary_path, "baseline")),
            create_workspace(Path(disk_path, "disturbed")),
        )
        for arguments in list_commands(Path(temporary_path)):
            seconds = run_command(*arguments, quiet=True, directory=baseline)
            if disk:
                run_with_full_disk(arguments, disturbed, rng.choice([0, 20_000, 300_000]))
            for delay in sorted(rng.uniform(0, seconds) for _ in range(KILLS_PER_COMMAND)):
                process = start_command(arguments, disturbed)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(delay)
                process.kill()
                process.wait()
                get_status(Workspace.open(disturbed))
            for process in [start_command(arguments, disturbed), start_command(arguments, disturbed)]:
                errors = process.communicate()[1]
                assert not process.returncode, errors
        assert read_outcome(disturbed) == read_outcome(baseline)
        print("The same labels, draws, scores, ratios and frozen result.")


if __name__ == "__main__":
    main(*sys.argv[1:])
