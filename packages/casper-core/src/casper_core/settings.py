"""The settings of one call."""


class Settings:
    def __init__(self, jailed: bool = False) -> None:
        self.jailed = jailed
        self.paint = True
        self.output_bytes = 262144
