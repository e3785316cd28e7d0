import logging

logger = logging.getLogger("tangle_sidecar")


class Outage:
    """Logs a failure once, however long it lasts."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._is_down = False

    def begin(self, cause: object) -> None:
        if not self._is_down:
            logger.warning("tangle-sidecar: %s: %s", self._what, cause)
        self._is_down = True

    def end(self) -> None:
        self._is_down = False
