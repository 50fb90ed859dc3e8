"""Run a command under a cap on memory and time, and write what it cost to a file.

It is a process of its own since a child's peak memory starts from its parent's.
"""

import resource
import subprocess
import sys

GIGABYTES, SECONDS = 4, 120

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES << 30, GIGABYTES << 30))
    status = subprocess.call(sys.argv[2:], timeout=SECONDS)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    with open(sys.argv[1], "w") as file:
        print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=file)
    sys.exit(status)
