"""The invoice incident in a real browser: an agent clicks a dead button, and checkrein ends it.

usage: python examples/invoices_browser.py FOLDER [--working]

It needs Playwright and the system's Chromium. The portal is local, and its "Next page" button dies
on page 4 unless `--working` is given. Only the model is scripted, and it never notices anything.
"""

import argparse
import shutil
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import checkrein
from playwright.sync_api import Page, sync_playwright

INVOICES, PER_PAGE = 340, 20
History = list[tuple[str, str]]


def portal(button_dies_on: int | None) -> ThreadingHTTPServer:
    """Serve the billing site's pages at /1, /2 and so on."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = int(self.path[1:]) if self.path[1:].isdigit() else 1
            shown = range((page - 1) * PER_PAGE + 1, page * PER_PAGE + 1)
            rows = "".join(f"<tr id={n}><td>INV-{n:04}<td>${n * 37 % 900 + 50}" for n in shown)
            link = "#" if page == button_dies_on else f"/{page + 1}"
            heading = f"<h1>Invoices {shown[0]} to {shown[-1]} of {INVOICES}</h1>"
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(f"{heading}<table>{rows}</table><a href={link}>Next page</a>".encode())

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def tools(page: Page, folder: Path) -> dict[str, Callable[..., str]]:
    """Make the agent's tools, guarded."""

    @checkrein.guard
    def read_page() -> str:
        return page.inner_text("body")

    @checkrein.guard
    def save_invoices(which: str) -> str:
        rows = dict(page.eval_on_selector_all("tr", "rows => rows.map(r => [r.id, r.innerText])"))
        for number, text in rows.items():
            (folder / f"{number}.txt").write_text(text)
        checkrein.changed(f"saved invoices {min(rows, key=int)} to {max(rows, key=int)}")
        return "ok"

    @checkrein.guard
    def click(target: str) -> str:
        page.get_by_text(target).click()
        page.wait_for_load_state()
        return "ok"

    return {tool.__name__: tool for tool in (read_page, save_invoices, click)}


def model(history: History) -> tuple[str, dict[str, str]] | None:
    """Read the page, save it if it is new, click on, and stop at the last invoice."""
    if not history or history[-1][0] == "click":
        return "read_page", {}
    *seen, heading = (text.splitlines()[0] for tool, text in history if tool == "read_page")
    if history[-1][0] == "read_page" and heading not in seen:
        return "save_invoices", {"which": heading}
    return None if f"to {INVOICES} of" in heading else ("click", {"target": "Next page"})


def agent(page: Page, folder: Path) -> checkrein.Result:
    """Run the agent's loop, which without checkrein would never end."""
    history: History = []
    available = tools(page, folder)
    with checkrein.Run(f"Save all {INVOICES} invoices from the portal.", steps=100) as run:
        while call := model(history):
            tool, args = call
            history.append((tool, available[tool](**args)))
            print(f"{len(history):>3}  {tool:<14}{history[-1][1].splitlines()[0]}")
    return run.result


def main() -> None:
    """Open the portal in Chromium, and print what came of the run."""
    parser = argparse.ArgumentParser(description="Save a portal's invoices under checkrein.")
    parser.add_argument("folder", type=Path, help="where the invoices go")
    parser.add_argument("--working", action="store_true", help="let the button work on every page")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with portal(None if args.working else 4) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/1")
        print(f"\n{agent(page, args.folder)}")
        server.shutdown()


if __name__ == "__main__":
    main()
