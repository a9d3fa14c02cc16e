"""How threads talk and wait: requests, semaphores, mutexes and messages."""
