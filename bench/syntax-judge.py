"""For bench/syntax.mjs: reads lines of [language, text], and prints whether Python's own parsers accept each."""
import ast
import json
import sys
import tomllib
import warnings

import yaml

warnings.simplefilter("ignore")
FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


def notebook(text):
    """Cells that use IPython's additions cannot be judged."""
    for cell in json.loads(text)["cells"]:
        lines = "".join(cell["source"]).splitlines()
        if cell["cell_type"] == "code" and not any(line.lstrip()[:1] in ("%", "!") for line in lines):
            compile("\n".join(lines), "cell", "exec", FLAGS)


PARSERS = {
    "python": lambda text: compile(text, "file", "exec"),
    "yaml": lambda text: list(yaml.compose_all(text, yaml.CSafeLoader)),
    "toml": tomllib.loads,
    "json": json.loads,
    "notebook": notebook,
}

for line in sys.stdin:
    language, text = json.loads(line)
    try:
        PARSERS[language](text)
        print("valid", flush=True)
    except Exception:
        print("broken", flush=True)
