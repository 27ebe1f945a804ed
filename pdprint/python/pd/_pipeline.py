"""Running stages as a pipeline, with no shell, and reading the JSON lines of the last."""
from __future__ import annotations

import json
import os
import signal
import subprocess
import threading
import warnings
from contextlib import contextmanager, suppress
from typing import IO, Any, Iterator

_CHUNK = 1 << 16
_GRACE_SECONDS = 2.0
_ENDING_SECONDS = 20.0  # pdrecord may take 16 to kill a stubborn command and its orphans


class Error(Exception):
    """A stage failed.  Its status is negative for a signal, and 127 if it could not be run."""

    def __init__(self, stage: str, status: int, message: str) -> None:
        super().__init__(stage, status, message)
        self.stage, self.status, self.message = stage, status, message

    def __str__(self) -> str:
        return self.message


class StageWarning(UserWarning):
    """What a stage that did not fail had to say, such as that samples were lost."""


class _Stage:
    def __init__(self, words: list[str], source: IO[bytes] | None) -> None:
        self.name = words[0]
        self.messages: list[str] = []
        try:
            self.process = subprocess.Popen(words, stdin=source, stdout=subprocess.PIPE,
                                            stderr=subprocess.PIPE)
        except OSError as error:
            raise Error(self.name, 127, f"cannot run {self.name}: {error.strerror}") from error
        assert self.process.stdout and self.process.stderr
        self.output = self.process.stdout
        self.listener = threading.Thread(target=self._listen, args=[self.process.stderr],
                                         daemon=True)
        self.listener.start()

    def _listen(self, errors: IO[bytes]) -> None:
        """Keep the stage's own messages, and pass on what a recorded command prints."""
        prefix = self.name.encode() + b": "
        with errors:
            while line := errors.readline(_CHUNK):
                other, own, message = line.partition(prefix)
                if own:
                    self.messages.append((own + message).decode(errors="replace").rstrip())
                with suppress(OSError):
                    while other:
                        other = other[os.write(2, other):]

    def wait(self) -> int:
        self.process.wait()
        self.listener.join(_GRACE_SECONDS)  # a command's orphans may hold the pipe open
        return self.process.returncode

    def error(self) -> Error:
        status = self.process.returncode
        ending = f"{self.name}: " + (f"signal {-status}" if status < 0 else f"exit status {status}")
        # After a signal or a command that failed, what it said last may be a mere notice.
        explained = self.messages and status > 0 and self.name != "pdrecord"
        lines = [*self.messages] if explained else [*self.messages, ending]
        return Error(self.name, status, "\n".join(lines))


def _objects(output: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Parse all the lines that have come at once, which is twice as fast as one by one."""
    rest = b""
    while chunk := os.read(output.fileno(), _CHUNK):
        lines, _, rest = (rest + chunk).rpartition(b"\n")
        yield from json.loads(b"[" + lines.replace(b"\n", b",") + b"]")


def _end(stages: list[_Stage]) -> None:
    for stage in stages:
        stage.process.terminate()
        stage.output.close()
    for stage in stages:
        with suppress(subprocess.TimeoutExpired):
            stage.process.wait(_ENDING_SECONDS if stage.name == "pdrecord" else _GRACE_SECONDS)
        stage.process.kill()
        stage.process.wait()


def _check(stages: list[_Stage]) -> None:
    """Raise the error of the first stage that failed, preferring one that SIGPIPE did not end."""
    failed = [stage for stage in stages if stage.wait() != 0]
    for stage in stages:
        for message in [] if stage in failed else list(stage.messages):
            warnings.warn(message, StageWarning, stacklevel=5)  # at the user's loop
    if failed:
        raise min(failed, key=lambda stage: stage.process.returncode == -signal.SIGPIPE).error()


@contextmanager
def run(commands: list[list[str]]) -> Iterator[Iterator[dict[str, Any]]]:
    """The caller reads all the objects, or raises.  Either way, no stage is left running."""
    stages: list[_Stage] = []
    try:
        for words in commands:
            stages.append(_Stage(words, stages[-1].output if stages else None))
            if len(stages) > 1:
                stages[-2].output.close()
        yield _objects(stages[-1].output)
        _check(stages)
    finally:
        _end(stages)
