"""For launchers that take a module: `accelerate launch -m lfc train`."""

from lfc.cli import main

if __name__ == "__main__":
    main(prog_name="lfc")
