"""The BLAS thread limit of fits that overlap, as the folds of a comparison do."""

from contextlib import ExitStack

from threadpoolctl import threadpool_info, threadpool_limits

from weka_ca.deepca.blas_threads import limit_blas_threads


def get_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_limit_holds_until_the_last_overlapping_block_ends():
    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        first.enter_context(limit_blas_threads())
        second.enter_context(limit_blas_threads())
        first.close()
        assert get_thread_counts() == {1}
        second.close()
        assert get_thread_counts() == {2}
