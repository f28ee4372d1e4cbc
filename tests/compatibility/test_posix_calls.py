"""What only POSIX systems have is called in few places, so that a port knows where to look."""

import ast
from pathlib import Path

import pytest

import reef_lsp

PACKAGE = Path(reef_lsp.__file__).parent
ALLOWED = {
    "system/process_group.py",
    "system/cleanup.py",
    "system/os_calls.py",
    "system/reaper.py",  # a script, which is started only on POSIX systems
    "system/scratch.py",
    "system/watchdog.py",
    # The evidence package imports nothing else from Reef, so it guards its one lock itself.
    "evidence/log.py",
}
_MODULES = "fcntl grp posix pty pwd resource select selectors syslog termios tty"
_NAMES = """
    fork forkpty register_at_fork wait wait3 wait4 waitid waitpid WNOHANG killpg setsid setpgid
    getpgid getpgrp getsid getuid geteuid getgid getegid getgroups setuid setgid chown fchown lchown
    fchmod fchdir fdatasync fwalk mkfifo mknod nice pipe2 pread pwrite posix_spawn sync uname chroot
    statvfs fstatvfs sysconf pathconf getloadavg sched_getaffinity set_blocking lockf openpty kill
    O_NOFOLLOW O_NONBLOCK O_DIRECTORY O_CLOEXEC O_PATH O_TMPFILE major minor
"""
_PORTABLE_SIGNALS = "signal getsignal raise_signal Signals SIGINT SIGTERM SIG_DFL SIG_IGN"
_KEYWORDS = "dir_fd src_dir_fd dst_dir_fd preexec_fn pass_fds process_group"


def posix_uses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names if each.name in _MODULES.split())
            case ast.ImportFrom(module=module) if module in (*_MODULES.split(), "os", "signal"):
                yield module
            case ast.Attribute(value=ast.Name(id="os"), attr=name) if name in _NAMES.split():
                yield name
            case ast.Attribute(value=ast.Name(id="signal"), attr=name):
                yield from {name} - {*_PORTABLE_SIGNALS.split()}
            case ast.Attribute(attr="add_signal_handler" | "AF_UNIX" as name):
                yield name
            case ast.keyword(arg=name) if name in _KEYWORDS.split():
                yield name
            case ast.Constant(value=str(text)) if text.startswith("/proc/") or "os.fork(" in text:
                yield text[:20]


def test_only_a_few_files_call_what_other_systems_lack():
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    found = {name: sorted(set(posix_uses(file.read_bytes()))) for name, file in files.items()}
    assert {name: uses for name, uses in found.items() if uses and name not in ALLOWED} == {}
    assert all(found[name] for name in ALLOWED)


@pytest.mark.parametrize(
    "source",
    ["import fcntl", "from os import fork", "os.getuid()", "signal.SIGHUP", "os.stat(a, dir_fd=b)"],
)
def test_each_form_of_use_is_seen(source):
    assert list(posix_uses(source))
