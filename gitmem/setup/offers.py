"""Find the agents that a repository is set up for, and that this clone has yet to connect."""

from collections.abc import Iterator
from textwrap import indent

from agent_hooks.settings import HOSTS, claude
from gitmem.setup.site import Site


def unconnected_agents(site: Site) -> list[str]:
    """List the hosts for which the project has gitmem's server, while no hook of theirs runs."""
    return [host for host in HOSTS if _has_server(site, host) and not has_hooks(site, host)]


def has_hooks(site: Site, host: str) -> bool:
    """Tell whether the host finds gitmem's hooks anywhere: the project, the user's or a plugin."""
    parts = [site.hooks_part(host), Site(None).hooks_part(host)]
    if host == "claude":
        if claude.has_plugin(site.scope):
            return True
        parts += [parts[0]._replace(path=path) for path in claude.settings_files(site.scope)]
    return any(part.programs() for part in parts)


def is_passed_over(host: str) -> bool:
    """Tell whether the user works with other agents, and has never started this one."""
    used = [name for name in HOSTS if Site(None).hooks_part(name).path.parent.is_dir()]
    return bool(used) and host not in used


def offer_notes(site: Site) -> Iterator[str]:
    """Yield what a plain `init` says of the agents' settings that came with the repository."""
    unconnected = unconnected_agents(site)
    for host in HOSTS:
        opening = f"This repository is set up for {HOSTS[host].title}"
        hooks = site.hooks_part(host)
        if host in unconnected:
            yield (
                f"{opening}, but its hooks are not installed here. To have it recall memories "
                f"and record your conversations, {site.remedy(host)}."
            )
        elif hooks.programs() and not site.is_recorded(hooks):
            effect = "recall memories"
            if site.settings.capture:
                effect += " and record your conversations in this clone"
            steps = site.obstacles(host) or [HOSTS[host].next_step(site.scope)]
            yield f"{opening}, whose hooks {effect}.\n" + indent("\n".join(steps), "  ")


def _has_server(site: Site, host: str) -> bool:
    return any(part.programs() for part in site.parts(host) if part.kind == "server")
