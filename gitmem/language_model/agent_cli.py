"""The user's own agent, run once as a plain model: no tools, no hooks and no saved conversation."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile

from gitmem.language_model import asking
from gitmem.language_model.asking import MAX_REPLY_BYTES, ModelFailed
from gitmem.language_model.invocations import INVOCATIONS, Invocation


class AgentCli:
    def __init__(self, agent: str, model: str) -> None:
        self._agent, self._model = agent, model

    def complete(self, system: str, message: str) -> str:
        program = shutil.which(self._agent)
        # A relative result was found in the current folder, which may be anyone's repository.
        if not program or not os.path.isabs(program):
            raise ModelFailed(
                f"{self._agent} is not on PATH; install it, or change language_model.provider"
            )
        try:
            with tempfile.TemporaryDirectory(prefix="gitmem-", ignore_cleanup_errors=True) as top:
                folder = os.path.join(os.path.realpath(top), "empty")
                os.mkdir(folder)
                with INVOCATIONS[self._agent](folder, system, self._model) as invocation:
                    return self._run(program, invocation, folder, message)
        except OSError as error:
            raise ModelFailed(
                f"cannot run {self._agent}: {error.strerror or error}; check that it starts"
            ) from None

    def _run(self, program: str, invocation: Invocation, folder: str, message: str) -> str:
        # Files, since a pipe that a child of the agent inherits would keep us waiting for it.
        with (
            tempfile.TemporaryFile() as prompt,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            prompt.write(message.encode(errors="replace"))
            prompt.seek(0)
            process = subprocess.Popen(
                [program, *invocation.arguments],
                cwd=folder,
                env=_environment(folder) | invocation.environment,
                stdin=prompt,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                status = process.wait(asking.TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                seconds = f"{asking.TIMEOUT_SECONDS:g} seconds"
                raise ModelFailed(f"{self._agent} did not answer in {seconds}; try again") from None
            finally:
                _end_with_children(process)
            output.seek(0)
            errors.seek(0)
            reply, log = (
                f.read(MAX_REPLY_BYTES).decode(errors="replace") for f in (output, errors)
            )
        if status:
            raise ModelFailed(
                f"{self._agent} failed: {_cause(reply, log) or f'exit status {status}'}; "
                f"check that `{self._agent}` is up to date and logged in"
            )
        return reply


def _environment(folder: str) -> dict[str, str]:
    """Inside a git hook, git's variables would lead the agent back to the repository."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {"GITMEM_HOOKS": "off", "NO_COLOR": "1", "PWD": folder}


def _cause(reply: str, log: str) -> str:
    lines = [line.strip() for line in (reply.strip() or log).splitlines() if line.strip()]
    telling = [line for line in lines if "error" in line.lower() and not line.startswith("at ")]
    return (telling or lines or [""])[-1].rstrip(".")


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.wait()
