"""Many fits as one piece of work: the cells of a sweep, or one fit for each group or file."""

from collections.abc import Generator, Sequence

from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.base.parallel import Batch, one_blas_thread
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.fitting.result import Result

Failure = InputError | FitError


def fit_each(fits: Sequence[tuple[Dataset, Request]]) -> Generator[Result | Failure, None, None]:
    """Results in order, from all cores. One failure does not stop the rest; if every fit fails, that is raised."""

    def fit(pair: tuple[Dataset, Request]) -> Result | Failure:
        try:
            return fit_dataset(*pair)
        except (InputError, FitError) as error:
            return error

    failures = 0
    with one_blas_thread(), Batch(fit, fits) as results:
        for result in results:
            failures += not isinstance(result, Result)
            if failures == len(fits) and not isinstance(result, Result):
                raise result
            yield result
