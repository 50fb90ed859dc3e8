"""Why code is as it is: what happened to it, and what was recorded about each change."""
