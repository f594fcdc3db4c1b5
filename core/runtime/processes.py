"""The watchdog that stops a child process from outliving its parent, even after SIGKILL."""

import os
import threading
import time

POLL_SECONDS = 0.2


def exit_with_parent(parent_pid: int) -> None:
    """Start a thread that exits this process once `parent_pid` is no longer its parent."""

    def poll_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=poll_parent, daemon=True).start()
