"""The report's sections, in the order of the page. Each is a module here and a template in templates/sections."""

from importlib import import_module

from evalgraph.report.section import Section

_IDS = (
    "verdict",
    "ranking",
    "advice",
    "accuracy",
    "curves",
    "comparison",
    "errors",
    "tree",
    "explorer",
    "experts",
    "judgements",
    "method",
)

SECTIONS: list[Section] = [import_module(f"{__name__}.{name}").SECTION for name in _IDS]
