from itertools import islice

from .shapes import Fields, Position, fields_of

MAX_GRAPHS = 16
MAX_PARTS = 32
MAX_DEPTH = 2


class BlindWrites:
    """Notices when something that no decorator sees may have changed a workflow's state."""

    def __init__(self) -> None:
        # For each recent graph, the last step with a decorated node, and whether one before had none.
        self._steps: dict[str, tuple[int, bool]] = {}
        # For each field, a sketch of its last value, or None once a decorated node has written it.
        self._fields: dict[object, int | None] = {}

    def may_precede(self, state: Fields, position: Position | None) -> bool:
        """Call as a node begins."""
        if position is None:
            return True
        follows_gap = self._follows_gap(position)
        try:
            return self._has_changed(state) or follows_gap
        # Reading a user's object may raise anything, which must not fail the node.
        except Exception:  # noqa: BLE001
            return True

    def note_update(self, update: object) -> None:
        self._fields |= dict.fromkeys(fields_of(update))

    def _follows_gap(self, position: Position) -> bool:
        graph, step = position.namespace.rpartition("|")[0], position.step
        # Each call of a subgraph has an input of its caller's choosing.
        last_step, follows_gap = self._steps.pop(graph, (step, bool(graph)))
        if last_step != step:
            follows_gap = last_step != step - 1
        self._steps[graph] = step, follows_gap
        if len(self._steps) > MAX_GRAPHS:
            del self._steps[next(iter(self._steps))]
        return follows_gap

    def _has_changed(self, state: Fields) -> bool:
        """This finds a node that runs beside a decorated one, and so leaves no gap in the steps."""
        has_changed = False
        for key, value in state.items():
            if self._fields.get(key, 0) is not None:
                sketch = _sketch_of(value, 0)
                has_changed |= self._fields.get(key, sketch) != sketch
                self._fields[key] = sketch
        return has_changed


def _sketch_of(value: object, depth: int) -> int:
    """From its size and a few parts alone, so that a large state costs nothing."""
    if isinstance(value, str | int | float):
        return hash(str(value))
    parts = value if isinstance(value, list | tuple) else fields_of(value).values()
    sample = parts[-1:] if isinstance(parts, list | tuple) else list(islice(parts, MAX_PARTS))
    return hash(
        (len(parts), *(_sketch_of(part, depth + 1) for part in sample if depth < MAX_DEPTH))
    )
