"""The command line, as `python -m spikeising`."""

from spikeising.cli import main

if __name__ == "__main__":
    main()
