"""The kinds of job, and all that asks them: what is still to do, doing it, and gathering the results."""
