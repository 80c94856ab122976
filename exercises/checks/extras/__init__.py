"""The checks of the extra lessons' exercises: one module per track."""

from exercises.checks.extras.graphs import *  # noqa: F403
from exercises.checks.extras.memory import *  # noqa: F403
from exercises.checks.extras.real_users import *  # noqa: F403
from exercises.checks.extras.tools import *  # noqa: F403
