"""The items of labelled loops: matching them in a retry, and remembering them from run to run."""
