"""Check each agent that is set up, for `doctor`, by starting its hooks and its server."""

import os
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from agent_hooks.settings import HOSTS, claude
from agent_hooks.settings.model import SettingsError, describe, read_text
from agent_hooks.settings.program import PORTABLE, Program
from gitmem.settings import Settings
from gitmem.setup import probes
from gitmem.setup.hook_states import INSTALL, lacks_some_hooks
from gitmem.setup.offers import has_hooks, is_passed_over
from gitmem.setup.site import Part, Site, sites_that_apply
from gitmem.setup.variables import lost_variables, needed_variables
from gitmem.workspace import Workspace


class Finding(NamedTuple):
    name: str
    ok: bool
    detail: str


def check_agents(workspace: Workspace) -> list[Finding]:
    sites = sites_that_apply(workspace.repository)
    nearest = sites[0]
    examiner = _Examiner(Path(workspace.repository.root), workspace.settings)
    findings = []
    for host in HOSTS:
        for site in sites:
            findings += examiner.examine(site, host)
        if host == "claude" and claude.has_plugin(nearest.scope):
            findings.append(examiner.examine_plugin())
        if warning := describe_repeated_hooks(nearest, host):
            findings.append(Finding(host, True, warning))
    if not findings:
        return [Finding("agents", True, "none is set up; `gitmem init --agent NAME` connects one")]
    if os.environ.get(probes.SWITCH, "").strip().lower() in ("off", "0", "false", "no"):
        findings.append(Finding("agents", True, f"{probes.SWITCH} silences the hooks here"))
    return findings


def describe_repeated_hooks(site: Site, host: str) -> str:
    """Return a warning if several setups run the same hooks, or "". That costs only time."""
    parts = [site.hooks_part(host)]
    if site.repository:
        parts.append(Site(None).hooks_part(host))
    by_real_path = {part.real_path: part for part in parts}
    program_by_place = {}
    for part in by_real_path.values():
        if programs := part.programs():
            program_by_place[str(part.path)] = programs[0]

    places = list(program_by_place)
    runs = len(places)
    if host == "claude":
        # Claude Code runs a command once, however many of its settings files list it.
        runs = len(set(program_by_place.values()))
        if claude.has_plugin(site.scope):
            runs += 1
            places.append("the plugin")
    if runs <= 1:
        return ""
    return (
        f"{HOSTS[host].title} runs each hook more than once, from {' and '.join(places)}; "
        f"drop one with `gitmem uninstall --agent {host}`, with or without --user"
    )


class _Examiner:
    """Tries the commands in agents' settings, each only once. A failure is "" if there is none."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder
        self._settings = settings
        self._program_failure = cache(partial(probes.why_program_fails, folder=folder))
        self._command_failure = cache(partial(probes.why_command_fails, folder=folder))
        self._server_failure = cache(self._try_server)

    def _try_server(self, program: Program, variables: frozenset[tuple[str, str]]) -> str:
        return probes.why_server_fails(program, self._folder, dict(variables))

    def examine(self, site: Site, host: str) -> list[Finding]:
        parts = [part for part in site.parts(host) if part.launcher]
        if not any(part.programs() or site.is_recorded(part) for part in parts):
            # It is not set up. Say only what would stop `init`, once for each file.
            refusals = dict.fromkeys(_why_init_refuses(part) for part in parts)
            return [Finding(host, False, refusal) for refusal in refusals if refusal]

        findings = [self._examine_part(site, part) for part in parts]
        details = "\n".join(finding.detail for finding in findings)
        for obstacle in site.obstacles(host):
            if obstacle not in details:
                findings.append(Finding(host, False, obstacle))
        return findings

    def examine_plugin(self) -> Finding:
        failure = (
            self._program_failure(PORTABLE, "claude")
            or self._command_failure(PORTABLE, "claude")
            or self._server_failure(PORTABLE, frozenset(os.environ.items()))
        )
        if failure:
            return Finding("claude", False, f"the plugin cannot start gitmem: {failure}; {INSTALL}")
        return Finding("claude", True, "the plugin's hooks and server start")

    def _examine_part(self, site: Site, part: Part) -> Finding:
        """Check that the entries for the hooks or the server are there, then try them."""
        assert part.launcher
        host = part.host
        remedy = site.remedy(host)
        try:
            text = read_text(part.path)
            programs = part.launcher.programs(text)
        except (OSError, SettingsError) as error:
            return Finding(host, False, f"{describe(part.path, error)}; fix that, then {remedy}")
        if not programs:
            if refusal := _why_init_refuses(part):
                return Finding(host, False, f"{refusal}, then {remedy}")
            return _judge_absent_part(site, part)
        if part.kind == "hooks" and lacks_some_hooks(host, programs):
            return Finding(host, False, f"some of the hooks in {part.path} are missing; {remedy}")
        return self._try_part(site, part, programs, text)

    def _try_part(
        self, site: Site, part: Part, programs: list[Program | None], text: str
    ) -> Finding:
        host = part.host
        subject = f"the {part.kind} in {part.path}"
        trusted = site.trusted_programs(part, programs)
        for program in trusted:
            if failure := self._why_part_fails(part, program, text):
                advice = site.remedy(host) if program.python else INSTALL
                return Finding(host, False, f"{subject} cannot start: {failure}; {advice}")
        if part.kind == "server" and (loss := self._describe_lost_variables(site, part, text)):
            return Finding(host, False, f"{subject} would run without {loss}")
        if set(programs) != set(trusted):
            detail = f"{subject}: not tried, since gitmem did not write that command here"
            return Finding(host, True, detail)
        return self._judge_working_part(site, part, trusted)

    def _judge_working_part(self, site: Site, part: Part, programs: list[Program]) -> Finding:
        """Say that the part starts, and name what is fragile in how it does."""
        host = part.host
        remedy = site.remedy(host)
        if part.kind == "hooks":
            success = f"the hooks in {part.path} start"
        else:
            success = f"the server in {part.path} starts and lists its tools"
        for program in programs:
            if failure := self._program_failure(program, host):
                return Finding(host, True, f"{success}, but only through PATH: {failure}; {remedy}")
            if program.is_outdated and part.kind == "hooks" and os.name == "nt":
                detail = f"the hooks in {part.path} do not run in PowerShell; {remedy}"
                return Finding(host, False, detail)
            if program.is_outdated:
                detail = f"{success}, but would stop without a word if gitmem moved; {remedy}"
                return Finding(host, True, detail)
        return Finding(host, True, success)

    def _why_part_fails(self, part: Part, program: Program, text: str) -> str:
        if failure := self._program_failure(program, part.host):
            if program.is_outdated or not program.python:
                return failure
            if second_failure := self._program_failure(PORTABLE, part.host):
                return f"{failure}, and {second_failure}"
        if part.kind == "hooks":
            return self._command_failure(program, part.host)
        # Values in the settings may be a stranger's, so the trial gets only the user's own.
        environment = HOSTS[part.host].server.environment(text, os.environ)
        variables = frozenset(environment.items() & os.environ.items())
        return self._server_failure(program, variables)

    def _describe_lost_variables(self, site: Site, part: Part, text: str) -> str:
        """Name the variables that the host would keep from the server, with the remedy."""
        host = HOSTS[part.host]
        lost = lost_variables(self._settings, host.server.environment(text, os.environ))
        if not lost:
            return ""
        remedy = site.remedy(part.host)
        try:
            text = host.server.forward(text, needed_variables(site.settings))
        except SettingsError as error:
            remedy = f"{describe(part.path, error)}; fix that, then {remedy}"
        else:
            if lost_variables(self._settings, host.server.environment(text, os.environ)):
                key = "env_vars" if part.host == "codex" else "env"
                remedy = f"add that to the entry's `{key}` yourself"
        return f"{', '.join(lost)}, which {host.title} does not pass on; {remedy}"


def _judge_absent_part(site: Site, part: Part) -> Finding:
    """Judge a host that has gitmem's server and not its hooks, or the other way round."""
    host = part.host
    absence = f"no {part.kind} in {part.path}"
    if site.is_recorded(part):
        return Finding(host, False, f"{absence}; {site.remedy(host)}")
    if part.kind != "hooks":
        return Finding(host, True, f"{absence}; {site.remedy(host)}")
    if has_hooks(site, host):
        return Finding(host, True, "its hooks come from other settings")
    if is_passed_over(host):
        return Finding(host, True, f"not in use on this machine; if you start, {site.remedy(host)}")
    loss = "so nothing is recalled or recorded"
    return Finding(host, False, f"{absence}, {loss}; {site.remedy(host)}")


def _why_init_refuses(part: Part) -> str:
    """Return why `init` would leave the part's file alone, or ""."""
    try:
        part.editor.add(read_text(part.path), PORTABLE)
    except (OSError, SettingsError) as error:
        return f"{describe(part.path, error)}; fix that"
    return ""
