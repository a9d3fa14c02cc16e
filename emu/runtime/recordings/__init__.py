"""Replays a recording on the kernel.

The `feeder` reads it in its own order, and deals it out as `tracks`, one for each thread. The
`player` then runs each track in a kernel thread, as early as the order between them allows.
"""
