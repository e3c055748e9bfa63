"""A Textual app for the test that opens the README."""

from textual.app import App, ComposeResult
from textual.widgets import Button, Label


class Dialog(App[None]):
    # Colours of its own, so that the snapshot does not follow Textual's theme.
    CSS = """
    Screen { align: center middle; background: #101820; }
    Label { color: #f2aa4c; text-style: bold; }
    """

    def compose(self) -> ComposeResult:
        yield Label("There are unsaved changes.")
        yield Button("Keep")
        yield Button("Discard")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.query(Button).set(display=False)
        self.query_one(Label).update(f"You chose to {str(event.button.label).lower()} them.")


if __name__ == "__main__":
    Dialog().run()
