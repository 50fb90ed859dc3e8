"""`gitmem memory curate`: propose decisions and lessons from captured turns, and merges of old
memories. A proposal becomes a memory only when it is accepted.

Start at `run.py`, which is one run from start to end. It draws on:

- `conversations`, which groups the turns, and `checkpoints`, which records what was looked at;
- `by_rules` or `by_model`, which find what a conversation decided or taught;
- `clusters`, which finds old memories that agree or conflict;
- `composing`, which makes a memory of a finding or a cluster.

`reviewing` lists, accepts and rejects the proposals.
"""
