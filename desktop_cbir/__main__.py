"""`python -m desktop_cbir` is the `desktop-cbir` command."""

from desktop_cbir.cli import main

if __name__ == "__main__":
    main()
