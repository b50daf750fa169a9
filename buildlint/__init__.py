"""A linter for the build configuration of CUDA and ML projects. The names in `__all__` are public; the rest is not."""

TYPE_CHECKING = False  # not from typing: see __main__.py for why nothing is imported yet
if TYPE_CHECKING:
    from buildlint.api import check
    from buildlint.model.errors import BuildlintError
    from buildlint.model.report import CheckedVersion, Edit, Finding, Fix, Related, Result, Skipped
else:

    def __getattr__(name):
        """Imports on first use, so that a command loads only what it needs."""
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = {"check": "api", "BuildlintError": "model.errors"}.get(name, "model.report")
        return getattr(import_module(f"{__name__}.{module}"), name)


__version__ = "0.1.0"
__all__ = ["BuildlintError", "CheckedVersion", "Edit", "Finding", "Fix", "Related", "Result", "Skipped", "check"]
