"""Confine a program on Linux, with no privileges. README.md says how the modules work together.

The names in `__all__` are public. Each is loaded on first use, since casper imports this package on every call.
"""

__all__ = ["Diagnosis", "JailError", "Policy", "diagnose", "run", "wrap"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.attached import run, wrap
    from casper_jail.diagnosis import Diagnosis, diagnose
    from casper_jail.errors import JailError
    from casper_jail.policy import Policy
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = dict(zip(__all__, ("diagnosis", "errors", "policy", "diagnosis", "attached", "attached"), strict=True))
        return getattr(__import__(f"{__name__}.{module[name]}", fromlist=[name]), name)
