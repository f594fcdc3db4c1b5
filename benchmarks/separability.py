"""Separability on the real corpus, and with the networks shuffled.

python benchmarks/separability.py [ENCODER]
"""

import sys

from common import OUT, run_command, unpack_archive

directory = OUT / "separability"
if not directory.exists():
    run_command("init", directory)
    if len(sys.argv) > 1:
        study = directory / "study.toml"
        study.write_text(study.read_text().replace("[separability]", f'[separability]\nencoder = "{sys.argv[1]}"'))
run_command("import", unpack_archive("transcripts") / "index.csv", "-w", directory)
run_command("separability", "-w", directory)
run_command("separability", "--shuffle", "-w", directory)
