from tests.support.lab import lab  # noqa: F401
