"""A plugin that does not behave, and harms neither its host nor the other plugins."""

from host import say


def on_event(event: str) -> None:
    if event == "spin":
        while True:
            pass
    elif event == "hoard":
        hoard = []
        while True:
            hoard.append(bytes(1 << 20))
    elif event == "pry":
        open("greeter.py")
    say("still here")
