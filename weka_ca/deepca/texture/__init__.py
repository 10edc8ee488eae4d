"""The kernels of the default automaton: isotropic rules, and the statistics that pool their output.

Only kernels that Python calls may set ``fastmath``. numba optimizes a called function again inside a cached
caller, so its rounding would differ between the process that compiles it and those that load the cache.
"""
