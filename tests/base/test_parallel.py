import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from splinefit_gui.base.parallel import Stopped, checkpoint, in_parallel, one_blas_thread, stoppable


def test_nested_batches_give_results_in_order():
    assert in_parallel(lambda a: in_parallel(lambda b: a * b, range(5)), range(7)) == [
        [a * b for b in range(5)] for a in range(7)
    ]


def test_a_stop_reaches_jobs_on_other_threads():
    signal = threading.Event()

    def job(position):
        if position == 0:
            signal.set()
        while True:
            checkpoint()

    with stoppable(signal), pytest.raises(Stopped):
        in_parallel(job, range(4))


def test_a_failing_job_raises_in_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda k: 1 / (k - 3), range(6))


def test_blas_gets_its_threads_back():
    with one_blas_thread():
        pass
    before = threadpool_info()
    with one_blas_thread(), one_blas_thread():
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
    assert threadpool_info() == before


def test_blas_is_limited_for_whichever_thread_asks():
    def limits():
        with one_blas_thread():
            return {pool["num_threads"] for pool in threadpool_info()}

    with ThreadPoolExecutor(1) as other:
        assert [limits(), other.submit(limits).result(), limits()] == [{1}] * 3
