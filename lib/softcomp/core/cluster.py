"""Sending data to a cluster's workers once."""

from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend


def shared(value: Any) -> Any:
    """An argument for many `Parallel` calls: `value`, or under Dask a handle to the workers' copy.

    By itself joblib would send it again in each call.
    """
    client = getattr(get_active_backend()[0], "client", None)
    if client is None or effective_n_jobs(-1) == 1:  # then joblib runs the tasks right here
        return value
    return client.scatter([value], broadcast=True, hash=False)[0]
