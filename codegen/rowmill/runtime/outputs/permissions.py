"""A file that is written anew is open to the same people as before."""

import os
import stat
import sys
from contextlib import suppress

_ACCESS_LIST = "system.posix_acl_access"


def copy_permissions(old: str, new: str) -> None:
    """With the owner, the group and the access list, as far as the system allows."""
    status = os.stat(old)
    if sys.platform != "win32":
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    if sys.platform == "linux":
        with suppress(OSError):
            os.removexattr(new, _ACCESS_LIST)  # which it may have from its folder
        with suppress(OSError):
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    mode, own = stat.S_IMODE(status.st_mode), os.stat(new)
    if own.st_gid != status.st_gid:  # another group gets only what everyone had
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    if mode != stat.S_IMODE(own.st_mode):
        os.chmod(new, mode)


def close_like(old: str, folder: str) -> None:
    """Close the folder to those who cannot read the old file."""
    status, own = os.stat(old), os.stat(folder)
    closed = 0 if status.st_mode & stat.S_IROTH else stat.S_IRWXO
    is_same_group = status.st_gid == own.st_gid
    if not status.st_mode & stat.S_IRGRP or (closed and not is_same_group):
        closed |= stat.S_IRWXG
    if own.st_mode & closed:
        with suppress(OSError):  # some file systems give every file the same mode
            os.chmod(folder, stat.S_IMODE(own.st_mode) & ~closed)
