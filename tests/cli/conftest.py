"""A small project of toy notebooks, and the real command run on it."""

import os
import subprocess
import sys
import time

import nbformat
import pytest


class Project:
    def __init__(self, root):
        self.root = root
        self.figures = root / "figures"
        (root / "notebooks").mkdir(parents=True)
        self.environment = {**os.environ, "SOFTCOMP_ROOT": str(root)}
        self.environment["SOFTCOMP_DATA"] = str(root / "cache")

    def notebook(self, name, *cells, parameters="seed = 0\nquick = False"):
        code = [nbformat.v4.new_code_cell(source) for source in (parameters, *cells)]
        code[0].metadata.tags = ["parameters"]
        path = self.root / "notebooks" / f"{name}.ipynb"
        nbformat.write(nbformat.v4.new_notebook(cells=code), path)
        return path

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "softcomp", *map(str, arguments)],
            env=self.environment,
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    @staticmethod
    def finish(process, status=0):
        output, _ = process.communicate(timeout=300)
        assert process.returncode == status, output
        assert "Traceback" not in output
        return output

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    @staticmethod
    def contents(folder):
        files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def project(tmp_path, monkeypatch):
    # Spaces and braces in a path trip shells and papermill.
    project = Project(tmp_path / "a {toy} project")
    monkeypatch.setenv("SOFTCOMP_ROOT", str(project.root))
    return project
