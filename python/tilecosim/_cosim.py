"""One model in lock-step with one DUT."""

from ._cores import CoreHooks
from ._units import UnitHooks


class Cosim(CoreHooks, UnitHooks):
    """The hooks. Options and settings are NAME=VALUE words, keyword arguments, or both.

    A failure is added to `mismatches`, and raises `MismatchError` once the run has stopped at
    `max_errors`. Leaving a `with` block finishes the run, or fails it if an exception ended the block.
    """
