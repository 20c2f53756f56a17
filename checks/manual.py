"""Runs the scripts that the manual gives for lab notebooks."""

import os
import re
import subprocess
import sys

from tests.support import ROOT


def run_script(notebook, folder, **environment):
    page = (ROOT / "docs" / "scheduling.md").read_text("utf-8")
    script = re.search(rf"### {notebook}\n.*?```py\n(.*?)```", page, re.DOTALL)[1]
    command = [sys.executable, "-c", script]
    subprocess.run(command, cwd=folder, env=os.environ | environment, check=True)
