"""What gitmem does on each event of a coding agent. docs/reference/agent-hooks.md describes it.

`hook` reads the event, makes a `context.HookContext`, and calls one handler:

    briefing    a conversation starts, or is compacted; `next_steps` adds suggestions
    prompts     a prompt arrives; `recalling` runs the search, `threads` and `fate` add what became
                of each find, `recalled` words them, and `pointers` adds the code
    tools       a tool is about to run, or has run
    edits       `tools` hands it an edit, to warn of what that would overwrite
    capture     a turn ends, and is saved unless `echoes` finds it a repeat

`render` writes what they inject, and `journal` holds what one hook leaves for the next. Only an
edit is worth a parser or a walk of the history. Any other hook makes do with `outline`, `states`
and `known_reverts`, and leaves the rest to `worker`, which runs `anchors` and `reverts`.
"""
