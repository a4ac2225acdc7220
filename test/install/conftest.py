import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def run():
    def run(*words, expect=0, **environment):
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        command = [str(word) for word in words]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd="/")
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run
