"""Settings of the whole suite. The hooks that test the notebooks are in tests/notebooks/."""

from hypothesis import settings

pytest_plugins = ["tests.notebooks.plugin"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
