"""From the way an annotator is named to the object that asks it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from pathlib import Path

from evalgraph.annotators.annotator import Annotator
from evalgraph.annotators.function import Function, imported, name_of
from evalgraph.errors import InputError
from evalgraph.options.annotating import AnnotatingOptions

# Each service's module and class. Only the one that is asked is imported, so that a function does not wait for httpx.
_SERVICES = {"annif": "Annif", "nif": "Nif", "spotlight": "Spotlight", "bioportal": "BioPortal"}


@contextmanager
def opened(given: object, options: AnnotatingOptions, folder: Path) -> Iterator[Annotator]:
    """`given` is a function, or KIND:ADDRESS. A module is looked for in the `folder` first."""
    kind, _, address = given.partition(":") if isinstance(given, str) else ("", "", "")
    settings = options.parameters, options.timeout
    with ExitStack() as stack:
        annotator: Annotator
        if callable(given):
            annotator = Function(given, name_of(given), *settings)
        elif kind == "python":
            annotator = Function(stack.enter_context(imported(address, folder)), f"python:{address}", *settings)
        elif kind in _SERVICES:
            annotator = getattr(import_module(f"evalgraph.annotators.{kind}"), _SERVICES[kind])(address, *settings)
        else:
            services = ", ".join(f"{name}:URL" for name in _SERVICES)
            raise InputError(f"The annotator must be python:MODULE:FUNCTION, or one of {services}.")
        yield stack.enter_context(closing(annotator))
