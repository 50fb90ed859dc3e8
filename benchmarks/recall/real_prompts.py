"""Read the prompts that the authors of entireio/cli typed, which they publish on a branch of it."""

import random
import subprocess

from gitmem.memory.capture import own_words

REPOSITORY = "entireio/cli"
# On the branch entire/checkpoints/v1.
COMMIT = "394f81fab87f71aa8938d91ff7a067c524ff344b"
# The client wrote these.
_NOT_TYPED = ("This session is being continued", "[Request interrupted", "Base directory for this")


def real_prompts(repos, half):
    """Return the distinct prompts of half 0 or 1, shuffled. The threshold is tuned on half 0."""
    git = ["git", "-C", str(repos / REPOSITORY)]
    listing = subprocess.check_output([*git, "ls-tree", "-r", COMMIT], text=True)
    blobs = {line.split()[2] for line in listing.splitlines() if line.endswith("/prompt.txt")}
    prompts = set()
    for blob in blobs:
        text = subprocess.check_output([*git, "cat-file", "blob", blob]).decode(errors="replace")
        prompts.update(own_words(prompt).strip() for prompt in text.split("\n\n---\n\n"))
    typed = sorted(prompt for prompt in prompts if prompt and not prompt.startswith(_NOT_TYPED))
    random.Random(0).shuffle(typed)
    return typed[half::2]
