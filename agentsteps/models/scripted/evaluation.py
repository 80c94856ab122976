"""The evaluation lesson. The fake answers from what the search returns, so it can score badly."""

from agentsteps.fake import Script
from agentsteps.models.scripted.step6 import LOOK_IT_UP

SCRIPT: Script = {
    "For how long does Larkspur suspend an API key?": LOOK_IT_UP,
    "Which RFC defines the status code 429?": LOOK_IT_UP,
    "Which plan allows 830 requests?": LOOK_IT_UP,
}
