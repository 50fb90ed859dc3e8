"""The light tier: a language that is one row of the table and one query file in this folder.

`extract` and `rules` serve all of them. Besides the captures of `callgraph.languages`, a query
has these for definitions:

- `@section`: the definition runs on until the next node of its type, as a Dockerfile's stage does.
- `@body` may be a later sibling of the definition, which then runs on to it.
- `@attached`: no bare name calls the definition, since it belongs to an object.
- `@package`: the name of the module that the whole file is.

And these for calls:

- `@call`: a name that is called or used. It is looked up in the scopes around it.
- `@receiver`: what stands before that name, and may be any value.
- `@qualifier`: what stands before it, and is surely a module. Several are joined by dots.
- `@member`: a called name that no scope decides, such as a method's.
- `@import`, `@alias`: a module, and its short name. Without one, that is its last part.
- `@local`: a name that a function binds, so that its uses there are no calls.
- `@inert`: a node in which nothing is a call.

`(#set! pick "REGEX")` takes a call's name from group 1, where its node holds more than that.
"""
