"""`python -m dronespot`"""

from dronespot.cli.main import main

if __name__ == "__main__":
    main()
