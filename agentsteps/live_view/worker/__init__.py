"""The process that imports and runs the learner's graphs. Start reading at jobs.py."""
