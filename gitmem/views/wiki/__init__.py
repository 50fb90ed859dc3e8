"""`gitmem wiki`: a markdown page for each module, from the code, its history and the memories.

Start at `update.py`, which writes or checks the pages. The other files, in the order of the work:

- `source` reads the last commit, and `folder` and `marker` read the pages that exist.
- `code` picks the product's files; `grouping` and `layout` divide them into modules, and
  `titles` names those.
- `structure`, `purpose`, `diagrams`, `churn`, `milestones` and `decisions` each work out one part
  of what a page says, and `site` holds their results.
- `module_page`, `index_page` and `entries` write the markdown with `markup`, and `prose` adds a
  language model's overview.

Every clone of one commit must give the same bytes, so each order here is made explicit.
"""
