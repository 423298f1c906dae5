"""What `run` is asked to do, be it by a study file, by flags, or by both."""
