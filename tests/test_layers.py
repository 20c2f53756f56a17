import ast
from graphlib import TopologicalSorter

from tests.support import ROOT

LAYERS = """version errors words arrays caching digests documented process_settings results
executors workers formats config forecasts rows readers recognition corrections models analysis
advice store report applying pipeline inspection api terminal command_options cli"""
ORDER = LAYERS.split()


def imports():
    """Each module's imports from this package, those inside functions included."""
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "reportgen").rglob("*.py")
    }
    del modules["reportgen"], modules["reportgen.__main__"]
    for module, path in modules.items():
        nodes = [
            n for n in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(n, ast.ImportFrom)
        ]
        names = [
            (f"{node.module}.{alias.name}", node.module) for node in nodes for alias in node.names
        ]
        yield module, {full if full in modules else base for full, base in names} & modules.keys()


def test_imports_point_one_way():
    graph = dict(imports())

    def place(module):
        return ORDER.index(module.split(".")[1])

    assert [(a, b) for a in graph for b in graph[a] if place(b) > place(a)] == []
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph) > 50
