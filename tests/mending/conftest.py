from analysis.conftest import analysis, source  # noqa: F401
