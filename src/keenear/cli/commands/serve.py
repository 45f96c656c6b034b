"""`keenear serve`: the web app."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

DataOption = Annotated[
    Path | None,
    typer.Option(help="The folder for children's data. The default is in your own data folder."),
]


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the app in the web browser.")] = True,
    data: DataOption = None,
    model: Annotated[
        Path | None, typer.Option(help="A model folder to use in place of the bundled one.")
    ] = None,
    lan: Annotated[
        bool, typer.Option("--lan", help="Serve HTTPS to a phone or tablet on this network.")
    ] = False,
    address: Annotated[
        str | None, typer.Option(help="With --lan: this computer's IPv4 address on that network.")
    ] = None,
) -> None:
    """Open the picture test, the results and the caseload in a web browser."""
    import threading
    import webbrowser

    from keenear.app.folder import data_folder
    from keenear.app.server import listen, ready_to_answer
    from keenear.app.store import Store
    from keenear.screening.screener import Screener

    if address and not lan:
        raise typer.BadParameter("It goes with --lan.", param_hint="--address")
    if lan and not address:
        from keenear.app.lan import local_address

        address = local_address()
    screener = Screener(model=model)
    with closing(Store(data_folder(data))) as store, suppress(KeyboardInterrupt):
        server = listen(store, screener, port, address)
        if server.lan_url:
            _show_code(server.lan_url, server.fingerprint)
        print(f"Children's data is kept in {store.folder}")
        print(f"keenear is running at {server.url} (Ctrl-C stops it)", flush=True)
        if browser:
            # Some browsers' commands return only when their window is closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with ready_to_answer(screener):
            server.run()
    print("keenear has stopped; every confirmed answer is saved.")


def _show_code(url: str, fingerprint: str | None) -> None:
    import segno

    segno.make(url).terminal(compact=True, border=2)
    print(f"Scan the code with the phone or tablet, or open {url}")
    print("Whoever has this link sees every child's data until keenear is stopped.")
    print(f"The browser will warn about the certificate, whose SHA-256 is {fingerprint}")
