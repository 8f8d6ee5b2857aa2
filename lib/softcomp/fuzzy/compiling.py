"""How the chapter's loops are compiled. After a change here, delete numba's cached files."""

from typing import Any

from numba import njit

# Callers allocate the arrays, so the loops count no references (_nrt), and a division has no test
# for zero (error_model). Both make a loop faster to run and to compile.
_PLAIN: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

#: For a function that Python calls. All that it calls must be in its own file, or the cache would
#: miss a change.
kernel = njit(cache=True, nogil=True, **_PLAIN)
#: The same, free to reorder sums, which lets it use SIMD.
summing_kernel = njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, **_PLAIN)
#: For a function that only kernels call.
part = njit(no_cpython_wrapper=True, **_PLAIN)
