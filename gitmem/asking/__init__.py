"""Take whatever people hand to `why`, and find the code or the commits that they mean.

reading       tells the forms apart, with `links` and `frames`
questions     chooses the lines or commit that a question in words is about, from those that
              `line_ranking` and `line_matching` measure against its `terms`; see also
              `quantities` and `vocabulary`
numbers       finds the commits that `#123` ties to
commit_story  answers for commits, with `surviving_lines`

`history` answers for code. `report` has the JSON that this package adds.
"""
