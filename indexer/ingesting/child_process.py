"""Set-up for a child process. Apart from the pipeline, so that a child imports no store."""

import os
import signal
import threading
import time


def exit_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
