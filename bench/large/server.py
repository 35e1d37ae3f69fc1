"""Grows a copy of the users API into a server of more than 500 lines, and makes the edits that are timed on both."""

from collections.abc import Callable
from pathlib import Path

RESOURCES = ["order", "invoice", "ticket", "review", "project"]
# The reply to `GET /users?limit=0` holds this text, which each edit changes too, to tell the new server from the old.
MESSAGE = "has to be from 1 to 100"
FIRST_ROUTE = "    getUser:"


def replaced(text: str, old: str, new: str) -> str:
    if old not in text:
        raise ValueError(f"the users API must hold `{old}`")
    return text.replace(old, new, 1)


def with_field(api: str, field: str) -> str:
    return replaced(api, FIRST_ROUTE, f"    {field}\n{FIRST_ROUTE}")


def add_resources(folder: Path) -> None:
    template = Path(__file__).with_name("resource.jdl").read_text("utf-8")
    api = replaced((folder / "api.jdl").read_text("utf-8"), "ToResponse}", "ToResponse, Under}")
    for name in RESOURCES:
        (folder / f"{name}s.jdl").write_text(template.replace("thing", name).replace("Thing", name.title()), "utf-8")
        api = replaced(api, "import ", f"import app::{name}s::{{{name.title()}Routes}}\nimport ")
        api = with_field(api, f'{name}s: {name.title()}Routes {{ db }} :> Under("/{name}s")')
    (folder / "api.jdl").write_text(api, "utf-8")


# Each takes the text of api.jdl.
EDITS: dict[str, Callable[[str], str]] = {
    "a number": lambda api: replaced(api, "limit: i64 = 20", "limit: i64 = 25"),
    "a route that returns `str`": lambda api: with_field(api, 'hello: () -> str = () => "hello" :> Get("/hello")'),
    "an unused function with six services": lambda api: (
        api + "\npub def unused() ->{Log, Tasks, Random, Clock, Env, Console} () = print(1)\n"),
    "a `bool` field": lambda api: replaced(
        replaced(api, "limit: i64 = 20", "limit: i64 = 20, all: bool = false"), "{ after, limit }",
        "{ after, limit, all: _ }"),
    "a route that returns `[Option[str]]`": lambda api: with_field(
        api, 'notes: () -> [Option[str]] = () => [Some("a"), None] :> Get("/notes")'),
}
