import os
import random
import subprocess

import pytest

from casper_shell.report import Report

PIECES = [*"a\\\"'$`\n\t\x1b\x01\x7f\a =!.é€\udcffEbq07", '\ndeclare -x Z="', "\\\n"]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_what_bash_declares_is_read_back_exactly(locale):
    rng = random.Random(47)
    env = {f"V{number}": "".join(rng.choices(PIECES, k=rng.randrange(8))) for number in range(3000)}
    script = r"declare -ax array=(1 $'\n'); export bare; printf '/\n\0'; declare -px; printf '\0!'"
    report = Report(subprocess.check_output(["bash", "-c", script], env=env | {"LC_ALL": locale}))
    assert {name: value for name, value in report.env.items() if name not in ("PWD", "SHLVL", "LC_ALL", "_")} == env


def test_an_older_bashs_raw_newlines():
    printed = 'declare -x A="1\\"\ndeclare -x B=\\"\\\\\n"\ndeclare -x C="\n"\ndeclare -x D=""\n'
    assert Report(os.fsencode(f"/\n\0{printed}\0!")).env == {"A": '1"\ndeclare -x B="\\\n', "C": "\n", "D": ""}
