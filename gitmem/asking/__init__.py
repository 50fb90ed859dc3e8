"""Take whatever people hand to `why`, and find the code or the commits that they mean.

reading       tells the forms apart, with `links` and `frames`
questions     chooses the line or commit that a question in words is about, with
              `line_matching` and `quantities`
numbers       finds the commits that `#123` ties to
commit_story  answers for commits, with `surviving_lines`

`history` answers for code. `report` has the JSON that this package adds.
"""
