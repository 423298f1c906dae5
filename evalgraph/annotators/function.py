"""A Python function that takes a text's words. It may be `async`, and it may be a generator."""

import asyncio
import inspect
import sys
import threading
import time
import traceback
from collections.abc import AsyncIterable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from evalgraph.annotators.annotator import Annotator, CallError, Reply
from evalgraph.annotators.keys import ApiKeys, refuse_keys
from evalgraph.annotators.refusals import PASSING_STATUSES, rate_limit_in
from evalgraph.annotators.values import as_json
from evalgraph.annotators.versions import version_of
from evalgraph.errors import InputError

_PASSING_ERRORS = ("ConnectionError", "TransportError", "TimeoutError", "Timeout")
# What a function's own calls change, such as a cache, is no edit when this process asks it again.
_VERSION_BEFORE_CALLS: dict[str, str] = {}


def _cause(error: BaseException, module: str) -> str:
    """Name the error, and the last line of the user's module that it came through."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame.f_code.co_filename, line) for frame, line in frames if frame.f_globals.get("__name__") == module]
    place = f" in {Path(own[-1][0]).name}, line {own[-1][1]}" if own else ""
    return f"{type(error).__name__}{place}: {error}".removesuffix(": ")


def _as_call_error(error: BaseException, module: str) -> CallError:
    """The clients of most services raise errors that hold the response, or that are named after the standard ones."""
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    is_named_so = any(kind.__name__.endswith(_PASSING_ERRORS) for kind in type(error).mro())
    headers = getattr(response, "headers", None)
    return CallError(
        _cause(error, module),
        may_pass=status in PASSING_STATUSES or is_named_so,
        limit=rate_limit_in(headers if isinstance(headers, Mapping) else {}) if status == 429 else None,
    )


def _as_answer(result: object) -> Any:
    """Raise for an error that is returned in place of an answer, so that it is not scored as one."""
    if isinstance(result, Exception):
        raise result
    answer = as_json(result)
    # With a number, `error` is a concept and its score.
    if isinstance(answer, dict) and isinstance(error := answer.get("error"), str | dict) and error:
        raise ValueError(f"it returned the error {error}")
    return answer


@contextmanager
def imported(written: str, folder: Path) -> Iterator[Callable[..., Any]]:
    """Import MODULE:FUNCTION. The folder is searched first, also for what the function imports when it is called."""
    module, _, name = written.partition(":")
    if not all(part.isidentifier() for part in name.split(".")) or not module or module.startswith("."):
        raise InputError("A function is named as python:MODULE:FUNCTION, such as python:tagger:tag for tagger.py.")
    sys.path.insert(0, place := str(folder.resolve()))
    invalidate_caches()
    try:
        try:
            found = import_module(module)
        except (Exception, SystemExit) as error:
            is_missing = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")
            cause = f"it is not in {place} or installed; name it without .py" if is_missing else _cause(error, module)
            raise InputError(f"The module {module} cannot be imported ({ApiKeys().hidden_in(cause)}).") from None
        function: Any = found
        for part in name.split("."):
            function = getattr(function, part, None)
        if not callable(function):
            raise InputError(f"{getattr(found, '__file__', module)} has no function {name}; check the name.")
        yield function
    finally:
        sys.path[:] = [one for one in sys.path if one is not place]


def name_of(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)
    module, name = (getattr(function, one, getattr(type(function), one)) for one in ("__module__", "__qualname__"))
    return f"python:{module}:{name}"


class Function(Annotator):
    def __init__(
        self, function: Callable[..., Any], name: str, parameters: Mapping[str, Any], timeout: float | None
    ) -> None:
        super().__init__(name, parameters)
        refuse_keys(parameters, "let the function read it from the environment")
        try:
            inspect.signature(function).bind("", **parameters)
        except TypeError as error:
            raise InputError(f"{name} must take the words, and each --param as a keyword ({error}).") from None
        except ValueError:
            pass  # A function that is written in C may have no signature.
        self._function, self._timeout, version = function, timeout, version_of(function)
        self.version: str = _VERSION_BEFORE_CALLS.get(version, version)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        """All calls share one event loop, since a client is bound to the loop in which it was first used."""
        with self._lock:
            if self._loop is None:
                self._loop = loop = asyncio.new_event_loop()

                def run() -> None:
                    loop.run_forever()
                    loop.close()

                threading.Thread(target=run, daemon=True).start()
            return self._loop

    async def _awaited(self, result: Any) -> tuple[Any, float]:
        began = time.perf_counter()
        try:
            async with asyncio.timeout(self._timeout):
                result = [one async for one in result] if isinstance(result, AsyncIterable) else await result
        except SystemExit as error:  # It would stop the loop, and leave the other calls waiting.
            raise RuntimeError(f"it called exit({error})") from None
        return result, time.perf_counter() - began

    def _call(self, words: str) -> Reply:
        began = time.perf_counter()
        try:
            result = self._function(words, **self.parameters)
            if inspect.isawaitable(result) or isinstance(result, AsyncIterable):
                result, seconds = asyncio.run_coroutine_threadsafe(self._awaited(result), self._running_loop()).result()
            else:
                result = list(result) if isinstance(result, Iterator) else result
                seconds = time.perf_counter() - began
            return Reply([_as_answer(result)], seconds)
        except (Exception, SystemExit) as error:
            raise _as_call_error(error, self.name.split(":")[1]) from None

    def ask(self, texts: Sequence[str]) -> Reply:
        if self._timeout is None:
            return self._call(texts[0])
        reply = Future[Reply]()

        def call() -> None:
            try:
                reply.set_result(self._call(texts[0]))
            except BaseException as error:
                reply.set_exception(error)

        # No thread can be stopped. One that hangs is left behind, and as a daemon it does not keep the process alive.
        threading.Thread(target=call, daemon=True).start()
        if not wait([reply], self._timeout).done:
            raise CallError(f"no answer came in {self._timeout:g} seconds; see --timeout")
        return reply.result()

    def close(self) -> None:
        _VERSION_BEFORE_CALLS[version_of(self._function)] = self.version
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)
