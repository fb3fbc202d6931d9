from tipeline.cli import main

if __name__ == "__main__":  # A spawned worker imports this module again.
    main()
