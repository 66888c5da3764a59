"""Where the `kernelgrade` command begins."""

from grader.importing import lasting_imports


def main() -> None:
    with lasting_imports():
        from app import cli

    cli.main()


if __name__ == "__main__":
    main()
