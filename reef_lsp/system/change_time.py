"""When a file's content or attributes last changed. On Windows, `st_ctime` is when it was made."""

import os
import sys
from pathlib import Path

UNKNOWN = -1

if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import DWORD, HANDLE, INT, LPCWSTR, LPVOID

    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _FOLDERS_TOO = 0x80, 7, 3, 0x02000000
    _BASIC_INFO, _CHANGE_TIME = 0, 3
    _TICKS_BEFORE_1970 = 116_444_736_000_000_000  # of 100 ns
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateFileW.argtypes = [LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE]
    _kernel.CreateFileW.restype = HANDLE
    _kernel.GetFileInformationByHandleEx.argtypes = [HANDLE, INT, LPVOID, DWORD]
    _kernel.CloseHandle.argtypes = [HANDLE]

    def change_time(file: str | Path, status: os.stat_result) -> int:
        """In nanoseconds. NTFS keeps it; FAT and some network disks do not."""
        handle = _kernel.CreateFileW(
            os.fspath(file), _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _FOLDERS_TOO, None
        )
        if handle == HANDLE(-1).value:
            return UNKNOWN
        info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO
        _kernel.GetFileInformationByHandleEx(handle, _BASIC_INFO, info, ctypes.sizeof(info))
        _kernel.CloseHandle(handle)
        return max(int(info[_CHANGE_TIME] - _TICKS_BEFORE_1970) * 100, UNKNOWN)

else:

    def change_time(file: str | Path, status: os.stat_result) -> int:
        return status.st_ctime_ns
