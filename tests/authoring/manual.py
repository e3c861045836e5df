"""Follow the example on an authoring page to the letter."""

import re
import shlex

import support
from nbformat.v4 import new_code_cell, new_markdown_cell

from regression_course.files import write_files

CELL = re.compile(r"^\*\*([A-Z][\w -]+)\*\*(.*?)\n(`{3,4})\w+\n(.*?)\n\3$", re.M | re.S)
FILE = re.compile(r"`((?:source|answers)/[\w/-]+\.(?:py|toml))`[^`]*?\n```\w+\n(.*?)```", re.S)


def cell(kind, caption, source):
    if kind == "Markdown":
        return new_markdown_cell(source)
    if kind == "Code":
        return new_code_cell(source, metadata={"tags": re.findall("tag `(.+?)`", caption)})
    name, points = re.search(r"id `(.+?)`(?:, (\d+) point)?", caption).groups()
    if points:
        make = support.graded if kind == "Autograder tests" else support.written
        return make(name, int(points), source)
    return {"Read-only": support.locked, "Autograded answer": support.answer}[kind](name, source)


def follow(page, root):
    """Write the page's notebook and files. Returns what each of its commands prints."""
    example = page.partition("\n## Reference")[0]
    cells = [cell(kind, caption, source) for kind, caption, _, source in CELL.findall(example)]
    support.write_source(root, cells, re.search(r"\d+-temperatures", page)[0], "temperatures")
    write_files(root, {path: text.encode() for path, text in FILE.findall(example)})
    commands = re.search("```sh\n(.*?)```", example, re.S)[1]
    return [support.run(root, *shlex.split(line)) for line in commands.splitlines()]
