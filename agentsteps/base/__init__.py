"""What every other part uses: settings, folders, errors and the terminal."""
