"""Errors for the clients of ``mlflow models serve``."""

from mlflow.exceptions import MlflowException

from weka_ca.errors import InputError


def build_request_error(error: InputError) -> Exception:
    """Return an exception that the server answers with status 400 and the message. It hides all others."""
    request_error: Exception = MlflowException.invalid_parameter_value(str(error))
    return request_error
