import os
import subprocess
import sys

PRINT = """
from semalign.core.terminal import plain_errors
with plain_errors():
    for _ in range({}):
        print("caf\\xe9 \\u72ac")
"""


def test_characters_that_the_output_lacks_are_escaped():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", PRINT.format(1)], env=environment)
    assert printed.decode("cp1252").strip() == "café \\u72ac"


def test_a_reader_that_has_enough_is_no_error():
    command = [sys.executable, "-c", PRINT.format(10**6)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
