"""The process behind `background.in_process`. It sends its progress as tuples, and then an error or [result]."""

import os
import pickle
import sys
import threading
import time

from sgg_core.errors import InputError
from sgg_core.support import progress

_REPORT_SECONDS = 0.2


def main() -> None:
    channel, sending, latest = os.fdopen(os.dup(1), "wb"), threading.Lock(), ["", 0.0]
    os.dup2(2, 1)  # so that a library's own prints stay out of the channel

    def send(message: object) -> None:
        try:
            with sending:
                channel.write(pickle.dumps(message))
                channel.flush()
        except OSError:
            os._exit(1)  # nobody waits for the result any more

    def keep_reporting() -> None:
        while True:
            send(tuple(latest))
            time.sleep(_REPORT_SECONDS)

    def listen(description: str, fraction: float) -> None:
        latest[:] = description, fraction

    threading.Thread(target=keep_reporting, daemon=True).start()
    try:
        function, arguments = pickle.load(sys.stdin.buffer)
        with progress.reporting_to(listen):
            send([function(*arguments)])
    except (InputError, OSError) as error:
        send(error)


if __name__ == "__main__":
    main()
