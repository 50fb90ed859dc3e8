"""The index, and the page that lists every decision."""

from collections import defaultdict

from gitmem.text import markdown_code, markdown_text
from gitmem.views.wiki.entries import current_decisions, former_decisions, revert_entry, reverts_of
from gitmem.views.wiki.layout import DECISIONS, INDEX, Module
from gitmem.views.wiki.markup import excerpt, link, paragraphs, table
from gitmem.views.wiki.milestones import Milestone
from gitmem.views.wiki.module_page import NOTICE, PURPOSE_LENGTH, REVERTS
from gitmem.views.wiki.site import Site

_CELL_LENGTH = 130
_MAX_DOCUMENTS = 200
_MAX_REVERTS = 5


def index_heading(site: Site) -> str:
    title = "Wiki"
    if project := site.source.project_name:
        title = f"{markdown_text(project)} wiki"
    quote = ""
    if purpose := site.docs.readme(""):
        quote = f"> {excerpt(purpose.text, PURPOSE_LENGTH)} — {site.file_link(purpose.path)}"
    return paragraphs(f"# {title}", f"*{NOTICE}*", quote)


def index_sections(site: Site) -> dict[str, str]:
    return {
        "Modules": _modules(site),
        "Decisions": _decisions(site),
        REVERTS: _latest_reverts(site),
        "How they fit together": _diagram(site),
        "Hubs": _hubs(site),
    }


def _modules(site: Site) -> str:
    if not site.modules:
        return "The last commit has no code in a language that gitmem reads."
    rows = []
    for module in site.modules:
        names = [markdown_code(node.qualified) for node in site.key_symbols[module.key][:3]]
        rows.append([site.page_link(module), _describe_module(site, module), ", ".join(names)])
    return table(["Module", "What it is for", "Start with"], rows)


def _describe_module(site: Site, module: Module) -> str:
    if purpose := site.purposes[module.key]:
        return excerpt(purpose.text, _CELL_LENGTH)
    if main := site.main_symbols[module.key]:
        doc = excerpt(site.structure.doc(main), _CELL_LENGTH)
        return f"{markdown_code(main.qualified)}: {doc}"
    return ""


def _latest_reverts(site: Site) -> str:
    """List the latest of the modules' reverts, each once."""
    reverts: dict[str, Milestone] = {}
    pages = defaultdict(list)
    for module in site.modules:
        for revert in reverts_of(site, module.key):
            reverts.setdefault(revert.change["commit"], revert)
            pages[revert.change["commit"]].append(site.page_link(module))
    latest = sorted(reverts, key=lambda oid: reverts[oid].change["date"], reverse=True)
    return "\n".join(revert_entry(site, reverts[oid], pages[oid]) for oid in latest[:_MAX_REVERTS])


def _diagram(site: Site) -> str:
    diagram, shown = site.diagrams.of_project(site.modules)
    if not diagram:
        return ""
    legend = "Each arrow leads to a module that is called. Only the main ones are drawn"
    if shown < len(site.modules):
        legend += f", among the {shown} busiest modules"
    return paragraphs(diagram, f"{legend}.")


def _hubs(site: Site) -> str:
    rows = []
    for hub in site.structure.hubs():
        module = site.structure.module_of[hub.node.path]
        callers = f"{hub.callers} in {hub.files} file"
        if hub.files > 1:
            callers += "s"
        doc = excerpt(site.structure.doc(hub.node), _CELL_LENGTH)
        rows.append([site.symbol_link(hub.node), site.page_link(module), callers, doc])
    if not rows:
        return ""
    return paragraphs(
        "These have the most callers, tests aside, so a change to one reaches far.",
        table(["Symbol", "Module", "Callers", "What its docs say"], rows),
    )


def _decisions(site: Site) -> str:
    blocks = []
    if site.decisions:
        page = link("Decisions and lessons", site.page_names[DECISIONS])
        blocks.append(f"{page} lists what the team has recorded.")
    if paths := site.design_documents[:_MAX_DOCUMENTS]:
        blocks.append("The repository's design documents:")
        blocks.append("\n".join(f"- {site.file_link(path)}" for path in paths))
    return paragraphs(*blocks)


def decisions_heading(site: Site) -> str:
    return f"# Decisions and lessons\n\n*{NOTICE}* {link('All modules', site.page_names[INDEX])}"


def decisions_sections(site: Site) -> dict[str, str]:
    return {
        "In force": current_decisions(site, site.decisions, with_pages=True),
        "No longer in force": former_decisions(site, site.decisions),
    }
