"""Set each student a problem of their own, and mark the answers."""
