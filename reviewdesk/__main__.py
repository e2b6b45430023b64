import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working folder on the path, and that folder is the code under review.
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != os.getcwd()]

    from reviewdesk.cli.main import entry

    entry()
