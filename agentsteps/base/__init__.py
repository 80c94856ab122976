"""What every other part stands on: settings, folders, errors and the terminal."""
