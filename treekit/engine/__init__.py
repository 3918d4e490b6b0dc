"""Compile a criterion, grow a tree and route rows. The only package that knows Numba.

A fit goes through these modules in order: `binding` (the user's methods become `hooks`),
`sort` (each column is sorted once), `grow` (drives `expand`, which calls `search` and
`partition` for each node) and `harvest` (the grown nodes become a `Tree`).
"""
